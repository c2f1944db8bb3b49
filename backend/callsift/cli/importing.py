"""Commands that take in work that users already have."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from callsift.cli import options
from callsift.cli.options import open_workspace

app = Typer(no_args_is_help=True, help="Take in sites, labels or embeddings that you already have.")


@app.command()
def sites(
    file: Annotated[Path, Argument(help="A CSV or xlsx table.")],
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Read each site's latitude, longitude, timezone and region."""
    from callsift.cli.views import imports

    with open_workspace(workspace) as opened:
        imports.show_imported_sites(opened.import_sites(file), opened.sites())


@app.command()
def targets(
    file: Annotated[Path, Argument(help="A CSV or xlsx table.")],
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Read each target's taxon, group and instructions."""
    from callsift.cli.views import imports

    with open_workspace(workspace) as opened:
        described, unmatched = opened.import_targets(file)
        imports.show_imported_targets(described, unmatched)


@app.command()
def labels(
    path: Annotated[Path, Argument(help="A table, a folder of them, or folders of sorted clips.")],
    target: Annotated[
        str | None, Option(help="Import only this target. Rows without labels are of it.")
    ] = None,
    label: Annotated[
        list[str] | None, Option(help="What the table calls that target. May be repeated.")
    ] = None,
    recording: Annotated[
        Path | None, Option(help="The audio, if the table is not named after it.")
    ] = None,
    exhaustive: Annotated[
        bool, Option("--exhaustive", help="The rest of the named recordings is negative.")
    ] = False,
    trust_detections: Annotated[
        bool, Option("--trust-detections", help="Take a machine's unreviewed rows as positive.")
    ] = False,
    min_confidence: Annotated[float | None, Option(help="Trust only those from this up.")] = None,
    annotator: Annotated[str, Option(help="Whose verdicts these are.")] = "imported",
    skip_missing: Annotated[
        bool, Option("--skip-missing", help="Pass over rows on recordings that are not embedded.")
    ] = False,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Read Raven, Audacity, Kaleidoscope, BirdNET-Analyzer or CSV labels as verdicts."""
    from callsift.cli.views import imports

    with open_workspace(workspace) as opened:
        result = opened.import_labels(
            path,
            target=target,
            labels=label or (),
            recording=recording,
            exhaustive=exhaustive,
            trust_detections=trust_detections,
            min_confidence=min_confidence,
            annotator=annotator,
            skip_missing=skip_missing,
        )
    imports.show_imported_labels(result)


@app.command()
def embeddings(
    path: Annotated[Path, Argument(help="A file, a database's folder, or a folder of files.")],
    audio: Annotated[Path | None, Option(help="The folder where their recordings are now.")] = None,
    model: options.Model = None,
    overlap: options.Overlap = None,
    speed: options.Speed = None,
    timezone: options.Timezone = None,
    clock: options.Clock = None,
    site: options.OneSite = None,
    site_pattern: options.SitePattern = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Read BirdNET-Analyzer's, perch-hoplite's or .npy embeddings, instead of making them again."""
    from callsift.cli.terminal import progress_bar
    from callsift.cli.views import archive, imports

    with open_workspace(workspace) as opened:
        with progress_bar("Importing") as update:
            result = opened.import_embeddings(
                path,
                audio=audio,
                model=model,
                overlap=overlap,
                speed=speed,
                timezone=timezone,
                clock=clock,
                site=site,
                site_pattern=site_pattern,
                on_progress=update,
            )
        imports.show_imported_embeddings(result)
        archive.show_sites_to_check(opened.sites())
