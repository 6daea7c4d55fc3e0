"""A small Django project. `default` is our engine; `stock` is Haystack's own, to compare with."""

import os
from pathlib import Path

DATA = Path(os.environ["LIBRARY_DATA"])
ENGINE = "trsm_search.integrations.haystack.TrsmEngine"

HAYSTACK_CONNECTIONS = {
    "default": {"ENGINE": ENGINE, "PATH": str(DATA / "default"), "INCLUDE_SPELLING": True, "EXPAND": True},
    "stock": {"ENGINE": "haystack.backends.whoosh_backend.WhooshEngine", "PATH": str(DATA / "stock")},
}
INSTALLED_APPS = ["haystack", f"{__package__}.library"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA / "db.sqlite3"}}
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
ROOT_URLCONF = f"{__package__}.urls"
TEMPLATES = [
    {"BACKEND": "django.template.backends.django.DjangoTemplates", "DIRS": [Path(__file__).parent / "templates"]}
]
ALLOWED_HOSTS = ["testserver"]
SECRET_KEY = "only for tests"
