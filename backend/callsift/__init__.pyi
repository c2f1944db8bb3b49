# These are the public names. `__init__.py` imports each one when it is first used.
from .analysis.simulation import SimulatedVerdict as SimulatedVerdict
from .core.errors import CallsiftError as CallsiftError
from .core.errors import MissingDataError as MissingDataError
from .core.nouns import Answer as Answer
from .core.nouns import Example as Example
from .core.nouns import Site as Site
from .core.options import Device as Device
from .core.options import Format as Format
from .core.options import GroupKey as GroupKey
from .core.options import Layout as Layout
from .core.options import Metric as Metric
from .core.options import PlanName as PlanName
from .core.options import RichnessUnit as RichnessUnit
from .core.options import Split as Split
from .embedding.examples import Excerpt as Excerpt
from .embedding.inventory import RecordingStatus as RecordingStatus
from .embedding.inventory import SiteStatus as SiteStatus
from .embedding.options import EmbedResult as EmbedResult
from .importing.embeddings.importer import ImportedEmbeddings as ImportedEmbeddings
from .importing.labels.importer import ImportedLabels as ImportedLabels
from .learning.labels import Agreement as Agreement
from .learning.search import Match as Match
from .learning.status import AnnotatorStatus as AnnotatorStatus
from .learning.status import CampaignStatus as CampaignStatus
from .learning.status import Status as Status
from .learning.status import TargetStatus as TargetStatus
from .store.maintenance import Problem as Problem
from .studio.local.launcher import Login as Login
from .studio.session import RunningCampaign as RunningCampaign
from .studio.session import Session as Session
from .workspace import Workspace as Workspace

__version__: str
