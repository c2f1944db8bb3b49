"""Label Studio's own Django settings, with the changes that no environment variable can make."""

from importlib import import_module

# Each is copied in turn, because the second reads Django's settings (this module) as it loads.
for _module in ("core.settings.base", "core.settings.label_studio"):
    stock = import_module(_module)
    globals().update({name: value for name, value in vars(stock).items() if name.isupper()})

# Without these, a submit that meets the feeder's write fails with "database is locked".
stock.DATABASES_ALL["sqlite"]["OPTIONS"] = {
    "transaction_mode": "IMMEDIATE",
    "timeout": 20,
    "init_command": "PRAGMA journal_mode = WAL",
}

# Otherwise Label Studio would hand its jobs to any Redis that happens to run on this machine.
RQ_QUEUES = {
    name: {"UNIX_SOCKET_PATH": f"{stock.BASE_DATA_DIR}/no-redis", "DB": 0}
    for name in stock.RQ_QUEUES
}

# Otherwise every poll adds a line to the log.
stock.LOGGING["loggers"]["django.server"] = {"level": "WARNING"}

ROOT_URLCONF = f"{__package__}.urls"
