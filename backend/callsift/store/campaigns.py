"""Campaigns, their frozen lists, and their projects in Label Studio."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from callsift.core.campaigns import Campaign, PlanOptions, Project, Stratum, Team
from callsift.core.errors import CallsiftError
from callsift.core.locks import exclusive_lock
from callsift.core.nouns import Question, Segment, Target
from callsift.core.option_names import command, option
from callsift.core.text import fold, quoted_list
from callsift.store import targets
from callsift.store.catalogue import Catalogue


def get(catalogue: Catalogue, campaign: int) -> Campaign:
    """Load the campaign with this id, without any targets that have been removed."""
    [row] = catalogue.rows("SELECT * FROM campaigns WHERE id = ?", campaign)
    target_rows = catalogue.rows(
        """SELECT targets.* FROM campaign_targets JOIN targets ON id = target
           WHERE campaign = ? AND NOT removed ORDER BY id""",
        campaign,
    )
    return Campaign(
        id=campaign,
        name=row["name"],
        options=PlanOptions.from_json(row["plan"], row["brief"]),
        targets=tuple(map(targets.from_row, target_rows)),
        team=Team(row["annotators"], row["share"]),
        closed=bool(row["closed"]),
    )


def every(catalogue: Catalogue) -> list[Campaign]:
    """Return all campaigns, oldest first, except those whose targets have all been removed."""
    found = (
        get(catalogue, row[0]) for row in catalogue.rows("SELECT id FROM campaigns ORDER BY id")
    )
    return [campaign for campaign in found if campaign.targets]


def named(catalogue: Catalogue, name: str) -> Campaign:
    """Return the campaign with this name, in any letter case, or raise with the choices."""
    existing = every(catalogue)
    if found := next((each for each in existing if fold(each.name) == fold(name)), None):
        return found
    remedy = (
        f"Choose from {quoted_list([each.name for each in existing], 30)}"
        if existing
        else "None exists yet"
    )
    raise CallsiftError(f"There is no campaign '{name}'. {remedy}.")


def to_serve(catalogue: Catalogue, names: Sequence[str], *, may_be_none: bool) -> list[Campaign]:
    """Return the campaigns with these names, or else all that are open."""
    chosen = list(dict.fromkeys(named(catalogue, name) for name in names))
    chosen = chosen or [each for each in every(catalogue) if not each.closed]
    if not chosen and not may_be_none:
        raise CallsiftError(
            f"There is no open campaign. Start one with: {command('label', 'TARGET')}"
        )
    return chosen


def asking_about(catalogue: Catalogue, target: Target) -> list[Campaign]:
    """Return the campaigns, open or closed, that include a target."""
    return [each for each in every(catalogue) if target in each.targets]


@contextmanager
def claim(catalogue: Catalogue, chosen: Iterable[Campaign]) -> Iterator[None]:
    """Lock campaigns within a block, or raise if another process has one of them.

    Claim a campaign to serve it, or to change what a server would take for granted.
    """
    with ExitStack() as stack:
        for campaign in chosen:
            refusal = f"{campaign.name} is being labelled by another callsift. Stop that one first."
            stack.enter_context(
                exclusive_lock(catalogue.folder, f"campaign-{campaign.id}", refusal)
            )
        yield


def is_claimed(catalogue: Catalogue, campaign: Campaign) -> bool:
    """Say whether a campaign's lock is held."""
    try:
        with claim(catalogue, [campaign]):
            return False
    except CallsiftError:
        return True


def close(catalogue: Catalogue, campaign: Campaign) -> None:
    """Close a campaign that the caller has claimed. Its unanswered tasks can be asked again."""
    with catalogue.transaction():
        catalogue.rows("UPDATE campaigns SET closed = 1 WHERE id = ?", campaign.id)
        catalogue.rows("UPDATE projects SET current = 0 WHERE campaign = ?", campaign.id)


def reopen(catalogue: Catalogue, campaign: Campaign) -> Campaign:
    """Open a campaign again, if it was closed."""
    catalogue.rows("UPDATE campaigns SET closed = 0 WHERE id = ?", campaign.id)
    return replace(campaign, closed=False)


def create(
    catalogue: Catalogue, name: str | None, options: PlanOptions, chosen: Sequence[Target]
) -> Campaign:
    """Store a new campaign. Without a name, it is named after its plan, like "build-1"."""
    with catalogue.transaction():
        taken = {fold(row[0]) for row in catalogue.rows("SELECT name FROM campaigns")}
        if name and fold(name) in taken:
            raise CallsiftError(
                f"The campaign '{name}' has other targets or options. Repeat those to resume it, "
                f"or choose another {option('name')}."
            )
        numbered = (f"{options.plan}-{number}" for number in range(1, len(taken) + 2))
        name = name or next(candidate for candidate in numbered if candidate not in taken)
        campaign = catalogue.value(
            "INSERT INTO campaigns (name, plan, brief) VALUES (?, ?, ?) RETURNING id",
            name,
            options.plan,
            options.to_json(),
        )
        for target in chosen:
            catalogue.rows("INSERT INTO campaign_targets VALUES (?, ?)", campaign, target.id)
    return get(catalogue, campaign)


def update(catalogue: Catalogue, campaign: Campaign) -> None:
    """Store a campaign's options and team."""
    sql = "UPDATE campaigns SET brief = ?, annotators = ?, share = ? WHERE id = ?"
    team = campaign.team
    catalogue.rows(sql, campaign.options.to_json(), team.annotators, team.share, campaign.id)


def freeze(catalogue: Catalogue, campaign: Campaign, questions: Iterable[Question]) -> None:
    """Store a campaign's fixed list of questions, in the order in which to ask them."""
    with catalogue.transaction():
        for question in questions:
            catalogue.rows(
                "INSERT INTO questions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                campaign.id,
                question.target.id,
                *question.segment,
                question.example,
                question.round,
                question.confidence,
                question.merit,
                question.group,
            )


def questions(catalogue: Catalogue, campaign: Campaign, target: Target) -> list[Question]:
    """Return a campaign's frozen questions about a target, in the order of asking."""
    rows = catalogue.rows(
        """SELECT recording, start_us, end_us, example, round, confidence, merit, grouping
           FROM questions WHERE campaign = ? AND target = ? ORDER BY rowid""",
        campaign.id,
        target.id,
    )
    return [
        Question(
            target=target,
            segment=Segment(row["recording"], row["start_us"], row["end_us"]),
            example=row["example"],
            round=row["round"],
            confidence=row["confidence"],
            merit=row["merit"],
            group=row["grouping"],
        )
        for row in rows
    ]


def set_strata(
    catalogue: Catalogue, campaign: Campaign, target: Target, strata: Iterable[Stratum]
) -> None:
    """Store the strata from which an audit drew its sample for a target."""
    for stratum in strata:
        catalogue.rows(
            "INSERT INTO strata VALUES (?, ?, ?, ?, ?, ?)",
            campaign.id,
            target.id,
            stratum.number,
            stratum.lowest,
            stratum.segments,
            stratum.probability,
        )


def strata(catalogue: Catalogue, campaign: Campaign, target: Target) -> list[Stratum]:
    """Return an audit's strata for a target, in the order of their numbers."""
    rows = catalogue.rows(
        """SELECT number, lowest, segments, probability FROM strata
           WHERE campaign = ? AND target = ? ORDER BY number""",
        campaign.id,
        target.id,
    )
    return [Stratum(*row) for row in rows]


def audited(catalogue: Catalogue, target: Target) -> set[int]:
    """Return the ids of the campaigns that drew a random sample for a target."""
    rows = catalogue.rows("SELECT DISTINCT campaign FROM strata WHERE target = ?", target.id)
    return {campaign for (campaign,) in rows}


def projects(catalogue: Catalogue, campaign: Campaign) -> list[Project]:
    """Return a campaign's Label Studio projects, newest first."""
    sql = "SELECT id, studio_id, created FROM projects WHERE campaign = ? ORDER BY id DESC"
    return [Project(*row) for row in catalogue.rows(sql, campaign.id)]


def add_project(catalogue: Catalogue, campaign: Campaign, studio_id: int, created: str) -> Project:
    """Record a project that Label Studio has created for a campaign."""
    sql = "INSERT INTO projects (campaign, studio_id, created) VALUES (?, ?, ?) RETURNING id"
    return Project(catalogue.value(sql, campaign.id, studio_id, created), studio_id, created)


def use_project(
    catalogue: Catalogue, campaign: Campaign, project: Project, server: str | None
) -> None:
    """Make a project the campaign's current one, and note the address of its server.

    An unanswered task counts as asked only while its project is current.
    """
    catalogue.rows(
        """UPDATE projects SET current = (id = ?1), server = iif(id = ?1, ?2, server)
           WHERE campaign = ?3""",
        project.id,
        server,
        campaign.id,
    )
