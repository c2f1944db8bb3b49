"""Label Studio's routes, less the one that fetches tips from the internet."""

from importlib import import_module

from django.http import JsonResponse
from django.urls import path

urlpatterns = [
    path("heidi-tips/", lambda request: JsonResponse({}, status=404)),
    *import_module("core.urls").urlpatterns,  # its top-level `core`, on the path once it starts
]
