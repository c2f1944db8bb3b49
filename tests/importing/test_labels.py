import shutil
import sqlite3

import numpy as np
import openpyxl
import pytest

from callsift import CallsiftError
from callsift.formats import labels, tables
from tests.helpers import mixed, noise, rows_of, shared, tone, write

RAVEN = "Selection\tView\tBegin Time (s)\tEnd Time (s)"
# In each, an owl calls from 4 to 6.6 s of dam/a.wav, and a frog later.
TABLES = {
    "ours.csv": "file,start_s,end_s,label\ndam/a.wav,4,6.6,owl\ndam/a.wav,10,11,frog\n",
    "excel.csv": "Labels\n\n File ;Start (s);End (s);Label\n"
    "D:\\dam\\A.WAV;4;6,6; OWL\n;;;\nD:\\dam\\A.WAV;10;11;frog",
    "dam/a.Table.1.selections.txt": f"{RAVEN}\tSpecies\tNotes\n1\tWaveform 1\t4\t6.6\n"
    "1\tSpectrogram 1\t4\t6.6\towl\n2\tSpectrogram 1\t10\t11\tfrog\n",
    "many.txt": f"{RAVEN}\tBegin Path\tFile Offset (s)\tAnnotation\n"
    "1\tS\t104\t106.6\t/old/dam/a.wav\t4\towl\n2\tS\t110\t111\t/old/dam/a.wav\t10\tfrog\n",
    "dam/a.txt": "4,000000\t6,600000\towl\r\n\\\t100,0\t900,0\r\n10\t11\tfrog\r\n",
    "dam/a_labels.TXT": 'My labels\nVersion;2\n"4";"6.6";"owl"\n10;11 s;frog',
    "id.csv": '"INDIR","FOLDER","IN FILE","OFFSET","DURATION","AUTO ID*","MANUAL ID"\n'
    '"P:\\x","dam","a.wav","4","2.6","frog","owl"\n"P:\\x","dam","a.wav","10","1","owl","frog"\n',
    "checked.csv": "Start (s),End (s),Scientific name,Common name,Confidence,File,Correct\n"
    "4,6.6,Ninox,Owl,0.4,C:/x/dam\\a.wav,Y\n10,11,Litoria,frog,0.9,C:/x/dam\\a.wav,y\n",
}


@pytest.fixture
def folder(workspace, tmp_path):
    write(tmp_path / "audio/dam/a.wav", noise(15, seed=1))
    write(tmp_path / "audio/hill/a.wav", noise(15, seed=2))
    workspace.embed(tmp_path / "audio", model="spectral")
    workspace.add("owl", tmp_path / "audio/dam/a.wav")
    return tmp_path / "audio"


@pytest.fixture
def take(workspace, folder):
    def take(text, name="labels.csv", **choices):
        (folder / name).write_bytes(text.encode())
        return workspace.import_labels(folder / name, **choices)

    return take


def given(workspace):
    return sorted((m.site, m.start_s, m.label[0]) for m in workspace.search("owl") if m.label)


@pytest.mark.parametrize("name", TABLES)
def test_every_format_means_the_same(workspace, take, name):
    text = TABLES[name]
    assert take(text, name).unmatched == {"frog": 1}
    assert given(workspace) == [("dam", 3, "p"), ("dam", 6, "p")]
    assert take(text, name).new == 0
    assert take(text, name, exhaustive=True).new == 3
    assert [label for *_, label in given(workspace)] == list("nppnn")
    assert [(t.name, t.verdicts) for t in workspace.status().targets] == [("owl", 5)]


@pytest.mark.parametrize(
    ("span", "starts"), [("2.6,6.4", [3]), ("2.5,6.5", [0, 3, 6]), ("2.9,3.2", [3]), ("7,7", [6])]
)
def test_a_segment_needs_half_a_second_or_half_the_row(workspace, take, span, starts):
    take(f"file,start_s,end_s,label\nhill/a.wav,{span},owl")
    assert [start for _, start, _ in given(workspace)] == starts


def test_a_search_filled_in_by_hand(workspace, take):
    take(
        "target,file,start_s,end_s,score,label\nowl,dam/a.wav,0,3,-1,no\nowl,dam/a.wav,3,6,1,\n",
        trust_detections=False,
    )
    assert given(workspace) == [("dam", 0, "n")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.csv",
            "Start (s),End (s),Common name,Confidence,File\n"
            "0,3,owl,0.2,dam/a.wav\n3,6,owl,0.9,dam/a.wav",
        ),
        (
            "a.csv",
            "start;end;label;Confidence;file\n0;3;owl;20%;dam/a.wav\n3;6;owl;90,5 %;dam/a.wav",
        ),
        ("a.csv", "start,end,label,det_prob,file\n0,3,owl,0.2,dam/a.wav\n3,6,owl,0.9,dam/a.wav"),
        ("dam/a.BirdNET.results.txt", "0\t3\tNinox, Owl\t0.2\n3\t6\tNinox, Owl\t0.9"),
        (
            "dam/a.BirdNET.selection.table.txt",
            f"{RAVEN}\tCommon Name\tConfidence\n1\tS\t0\t3\tOwl\t0.2\n2\tS\t3\t6\tOwl\t0.9",
        ),
    ],
)
def test_a_machines_word_needs_the_users(workspace, take, name, text):
    with pytest.raises(CallsiftError, match="trust_detections=True"):
        take(text, name, exhaustive=True)
    assert given(workspace) == []
    assert (
        take(text, name, trust_detections=True, min_confidence=0.5, exhaustive=True).unreviewed == 1
    )
    assert [(start, label) for _, start, label in given(workspace)] == [
        (3, "p"),
        (6, "n"),
        (9, "n"),
        (12, "n"),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("dam/a.wav,six,7,owl", "'six', under 'start_s', is not a number"),
        ("dam/a.wav,nan,7,owl", "not a number"),
        ("dam/a.wav,-1,7,owl", "not a time"),
        ("dam/a.wav,8,7,frog", "before it starts"),
        ("dam/a.wav,16,17,owl", "only 15 s long"),
        ('dam/a.wav,"1,234",7,owl', "could be 1.234 or 1234"),
        ("dam/a.wav,00:04:00,00:06:00,owl", "could be 240 s, or 00:04 in minutes and seconds"),
        ('dam/a.wav,"0,5",1.234,owl', "could be 1.234 or 1234"),
        ("dam/a.wav,1,5,2,5,owl", "more values"),
        ("dam/b.wav,1,2,owl", "'b.wav' is not an embedded recording"),
        ('dam/a.wav,1,2,"owl\ndam/a.wav,3,4,owl', "quote that is not closed"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(workspace, take, row, cause):
    with pytest.raises(CallsiftError, match=f"labels.csv, line 4: .*{cause}"):
        take(f"file,start_s,end_s,label\nhill/a.wav,0,3,owl\n\n{row}\n")
    assert workspace.status().verdicts == 0


@pytest.mark.parametrize(
    "text",
    [
        "file,start,end,label,Correct (Y/N)\ndam/a.wav,0:00:00,0:00:03,owl,N",
        "file,start,end,label,present\ndam/a.wav,0,3,owl,0",
        "FOLDER,IN FILE,OFFSET,DURATION,common_name,confidence,correct\ndam,a.wav,0,3,owl,0.9,no",
        # An export, as R writes it back.
        "file,start_s,end_s,label,verdict,seconds_spent,expert_review,left_out,sha256\n"
        "dam/a.wav,0,3,owl,negative,NA,NA,NA,NA",
    ],
)
def test_a_no_is_a_negative(workspace, take, text):
    take(text, trust_detections=True)
    assert given(workspace) == [("dam", 0, "n")]


def test_a_no_that_may_not_be_a_verdict(take, caplog):
    with pytest.raises(CallsiftError, match=r"line 2: 'no' under 'Verified' .* not checked yet"):
        take("file,start,end,label,Verified\ndam/a.wav,0,3,owl,no")
    take("file,start,end,label,Heard it?\ndam/a.wav,0,3,owl,no")
    assert "'Heard it?'" in caplog.text


def test_ditto_marks_swallow_no_row(take):
    with pytest.raises(CallsiftError, match="line 2: it has a quote"):
        take(f'{RAVEN}\tSpecies\tNotes\n1\tS\t0\t3\towl\t"\n2\tS\t6\t9\towl\t"\n', "dam/a.txt")


def test_a_sheet_that_was_not_read_is_mentioned(workspace, folder, caplog):
    book = openpyxl.Workbook()
    for site in ("dam", "hill"):
        sheet = book.create_sheet(site)
        sheet.append(["file", "start", "end", "label"])
        sheet.append([f"{site}/a.wav", 0, 3, "owl"])
    book.save(folder / "labels.xlsx")
    assert workspace.import_labels(folder / "labels.xlsx").positives == 1
    assert "only the first was read" in caplog.text


def test_recordings_of_one_name_are_never_confused(workspace, take, folder):
    with pytest.raises(CallsiftError, match=r"could be .*dam.* or .*hill"):
        take("file,start_s,end_s,label\na.wav,0,3,owl")
    only = write(folder / "dam/b.wav", noise(6, seed=3))
    workspace.embed(only)
    rows = "file,start_s,end_s,label\nE:/hill/b.wav,0,3,owl\n"
    rows += "E:/pond/b.wav,0,3,owl\nE:/dam/b.wav,3,6,owl"
    assert take(rows, skip_missing=True).missing == 2
    assert given(workspace) == [("dam", 3, "p")]


def test_an_audacity_export_finds_a_recording_with_an_odd_name(workspace, take, folder, tmp_path):
    write(folder / "dam/S4A$1 [-27.4,153].wav", noise(6, seed=3))
    workspace.embed(folder)
    take('file,start,end,label\n"dam/S4A$1 [-27.4,153].wav",0,3,owl')
    workspace.export("audacity", "owl", out=tmp_path / "out", confirmed=True)
    [table] = (tmp_path / "out").rglob("*.txt")
    table.write_text("3\t6\towl\n")
    workspace.import_labels(tmp_path / "out")
    assert given(workspace) == [("dam", 0, "p"), ("dam", 3, "p")]


def test_the_user_says_what_unlabelled_or_coded_rows_are(workspace, take, folder):
    with pytest.raises(CallsiftError, match="`target`"):
        take("0\t3\t\n", "x.txt")
    take("0\t3\t\n", "x.txt", target="owl", recording=folder / "hill/a.wav")
    take("6\t9\tNIBO\n9\t12\t\n", "dam/a.txt", target="owl", labels=["nibo"])
    assert given(workspace) == [("dam", 6, "p"), ("hill", 0, "p")]


def test_tables_past_the_limits_are_refused(take, folder, workspace, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 2)
    with pytest.raises(CallsiftError, match="limit of 2 rows"):
        take("file,start_s,end_s,label\n" + "dam/a.wav,0,3,owl\n" * 3)
    with (folder / "huge.csv").open("wb") as file:
        file.truncate(201_000_000)
    with pytest.raises(CallsiftError, match="limit of 200 MB"):
        workspace.import_labels(folder / "huge.csv")


@pytest.mark.parametrize(
    ("yes", "no"), [("positive", "Negatives"), ("Ninox_Owl", "background"), ("owl/pos", "-owl")]
)
def test_sorted_clips_train_and_are_not_searched(workspace, folder, tmp_path, yes, no):
    before = workspace.search("owl")
    write(tmp_path / "clips" / yes / "long.wav", mixed(noise(12, seed=4), tone(1, 2000), 7))
    write(tmp_path / "clips" / yes / "short.wav", tone(0.5, 2000))
    write(tmp_path / "clips" / no / "n.wav", noise(6, seed=5))
    shutil.copy(folder / "hill/a.wav", tmp_path / "clips" / no)
    result = workspace.import_labels(tmp_path / "clips")
    assert (result.positives, result.negatives) == (2, 2 + 5)
    assert workspace.import_labels(tmp_path / "clips").new == 0
    assert given(workspace) == [("hill", start, "n") for start in range(0, 15, 3)]
    assert workspace.status().segments == len(before)
    assert [m.score for m in workspace.search("owl", metric="centred")] == [m.score for m in before]

    workspace.embed(tmp_path / "clips" / yes / "long.wav")
    assert [m.start_s for m in workspace.search("owl") if m.label == "positive"] == [6]


@pytest.mark.parametrize("named", ["clips", "clips/owl"])
def test_a_clip_that_a_review_has_not_reached_is_no_verdict(workspace, folder, tmp_path, named):
    for seed, name in enumerate(["Positive/a", "Negative/b", "0.31_c"], 10):
        write(tmp_path / f"clips/owl/{name}.wav", noise(3, seed=seed))
    result = workspace.import_labels(tmp_path / named)
    assert (result.positives, result.negatives) == (1, 1)


@pytest.mark.parametrize(
    ("inside", "named"),
    [
        ("owl/false alarms", ""),
        ("owl/positive/noise", ""),
        ("positive/frog", ""),
        ("negative/owl", "negative"),
    ],
)
def test_folders_that_do_not_say_what_their_clips_are(workspace, folder, tmp_path, inside, named):
    workspace.add("frog", folder / "hill/a.wav")
    write(tmp_path / "clips" / inside / "a.wav", noise(3, seed=10))
    with pytest.raises(CallsiftError, match="TARGET/positive/"):
        workspace.import_labels(tmp_path / "clips" / named, target="owl")
    assert workspace.status().verdicts == 0


def test_every_sample_has_its_expected_rows():
    folder = shared("formats")
    for row in rows_of((folder / "expected.csv").read_text()):
        if row["rows"] and "embeddings" not in row["file"] and "filenames" not in row["file"]:
            marks = labels.read(folder / row["file"])
            assert len({mark.line for mark in marks}) == int(row["selections"] or row["rows"]), row
            if row["file"].startswith("birdnet"):
                assert not any(mark.answer for mark in marks)
    last = labels.read(folder / "raven/Phaethornis-guy-2022.Table.1.selections.txt")[-1]
    offset = (folder / "raven/Phaethornis-guy-2022.Table.1.selections.txt").read_text().split()[-1]
    assert last.start_s == pytest.approx(float(offset))


def test_the_two_view_table_finds_its_audio(workspace):
    audio = shared("formats/raven/sel.01.ch01.221101.153859.04..wav")
    workspace.embed(audio, model="spectral")
    workspace.add("owl", audio)
    workspace.import_labels(audio.with_suffix(".Table.1.selections.txt"), target="owl")
    assert given(workspace)[0] == ("raven", 3, "p")


def test_hoplite_annotations(workspace, folder, tmp_path):
    database = tmp_path / "hoplite.sqlite"
    shutil.copyfile(shared("formats/embeddings/hoplite-1.0.2-db/hoplite.sqlite"), database)
    with sqlite3.connect(database) as theirs:
        theirs.execute("UPDATE recordings SET filename = 'dam/a.wav'")
        for kind in range(3):
            offsets = np.array([3.0 * kind, 3 * kind + 3]).tobytes()
            theirs.execute(
                "INSERT INTO annotations VALUES (NULL, 1, ?, 'owl', ?, '')", (offsets, kind)
            )
    workspace.import_labels(database)
    assert given(workspace) == [("dam", 0, "n"), ("dam", 3, "p"), ("dam", 6, "u")]


def test_an_exhaustive_table_without_the_target(workspace, take, folder):
    with pytest.raises(CallsiftError, match=r"labels are 'NIBO'.*`labels`"):
        take("6\t9\tNIBO\n", "dam/a.txt", target="owl", exhaustive=True)
    take(RAVEN, "x.txt", target="owl", exhaustive=True, recording=folder / "hill/a.wav")
    assert given(workspace) == [("hill", start, "n") for start in range(0, 15, 3)]
