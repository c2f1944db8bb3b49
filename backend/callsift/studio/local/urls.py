"""Label Studio's routes, less the one that fetches tips from the internet."""

from importlib import import_module

from django.http import JsonResponse
from django.urls import path

urlpatterns = [
    path("heidi-tips/", lambda request: JsonResponse({}, status=404)),
    # This `core` is Label Studio's own package, which is on the path once it has started.
    *import_module("core.urls").urlpatterns,
]
