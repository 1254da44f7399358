"""The list of corpora, and what is done to one as a whole."""

import unicodedata

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from vortex_client import Refused
from vortex_idl.domain.corpus_names import slug
from vortex_web import accounts, fields, transfers
from vortex_web.access import account, edits, is_admin, level, owns, signed_in
from vortex_web.models import Level
from vortex_web.replies import address, dialog, done
from vortex_web.site_corpus import SiteCorpus, vortex


@require_safe
@signed_in
def corpora(request: HttpRequest) -> HttpResponse:
    newest = sorted(vortex().corpora(), key=lambda info: -info.modified_at)
    rows = [(info, held) for info in newest if (held := level(request, info.slug))]
    return render(request, "corpora.html", {"rows": rows})


def _name(request: HttpRequest) -> str:
    return fields.required(request.POST, "name", _("The corpus’s name"))


def need_admin(request: HttpRequest) -> None:
    """A backup carries the network settings, which are for administrators alone."""
    if not is_admin(request):
        raise PermissionDenied(_("Only an administrator can make or restore a backup."))


def own_new(request: HttpRequest, name: str) -> None:
    # Roles may remain from a corpus of that name that was deleted without the site.
    accounts.drop_roles(slug(name))
    if user := account(request):
        accounts.grant(user, slug(name), Level.OWNER)


def _open_new(request: HttpRequest, name: str, news: str) -> HttpResponse:
    own_new(request, name)
    return done(request, news % name, address(slug(name), "overview"))


@require_POST
@signed_in
def create(request: HttpRequest) -> HttpResponse:
    return _open_new(request, vortex().create_corpus(_name(request)).name, _("Created “%s”."))


@require_POST
@signed_in
def restore(request: HttpRequest) -> HttpResponse:
    need_admin(request)
    name = _name(request)
    replace = "replace" in request.POST and vortex().find_corpus(name) is not None
    with transfers.uploaded(request) as path:
        vortex().restore_corpus(name, path, replace=replace)
    if replace:  # It is still the same study, so its people keep their roles.
        return done(request, _("Restored “%s”.") % name, address(slug(name), "overview"))
    return _open_new(request, name, _("Restored “%s”."))


@owns
def copy(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    name = corpus.vortex.copy_corpus(corpus.name, _name(request)).name
    return _open_new(request, name, _("This is the copy, “%s”."))


@owns
def rename(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    name = vortex().rename_corpus(corpus.name, _name(request)).name
    accounts.move_roles(corpus.name, slug(name))
    then = address(slug(name), "settings", wave=corpus.wave)
    return done(request, _("Renamed to “%s”.") % name, then)


@owns
def delete(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    info = vortex().find_corpus(corpus.name)
    name = info.name if info else corpus.name
    # A form drops the spaces around what is typed, and a keyboard may send an accent apart.
    if unicodedata.normalize("NFC", _name(request)) not in (name.strip(), corpus.name):
        raise Refused(_("To delete this corpus for good, type its name: %s") % name)
    vortex().delete_corpus(corpus.name)
    accounts.drop_roles(corpus.name)
    return done(request, _("Deleted “%s”.") % name, reverse("corpora"))


@owns
def backup(request: HttpRequest, corpus: SiteCorpus) -> HttpResponseBase:
    need_admin(request)
    return transfers.download(f"{corpus.name}.vortex", corpus.backup)


@edits
def check(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    return dialog(request, "check", faults=corpus.check())
