"""What holds for every response: the content policy, and errors in plain words."""

from collections.abc import Callable

from django.core.exceptions import PermissionDenied, RequestDataTooBig, TooManyFieldsSent
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from vortex_idl.generated.errors import Refused, Unavailable, WebEntityNotFound
from vortex_idl.rpc.transport import Unreachable
from vortex_web import conflicts, refusals
from vortex_web.configuration import MAX_FIELDS, MAX_TYPED

Handler = Callable[[HttpRequest], HttpResponse]

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "font-src 'self'; connect-src 'self'; worker-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)


class Outdated(Refused):
    """The request was made from a page that no longer shows how things stand."""


class NoSuchWave(Http404):
    """An address names a wave that the corpus does not have."""

    def __init__(self, name: str, known: list[str]) -> None:
        super().__init__(
            _("This corpus has no wave named “%s”. It may have been renamed or deleted.")
            % name[:60]
        )
        self.name, self.known = name, known


def content_policy(respond: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        response.setdefault("Content-Security-Policy", POLICY)
        response["Cross-Origin-Resource-Policy"] = "same-origin"
        response.setdefault("Cache-Control", "no-store")
        return response

    return middleware


def from_script(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"


def problem(
    request: HttpRequest, status: int, title: str, message: str, waiting: bool = False
) -> HttpResponse:
    """An error page. A script gets the message alone, so that its form keeps what was typed."""
    message = refusals.without_paths(message)
    if from_script(request):
        return HttpResponse(message, "text/plain; charset=utf-8", status)
    typed = [
        value
        for name, value in (request.POST.items() if status in (422, 503) else ())
        if value and name != "csrfmiddlewaretoken" and "password" not in name
    ]
    context = {"title": title, "message": message, "waiting": waiting, "typed": typed}
    return render(request, "problem.html", context, status=status)


def _refused(request: HttpRequest, error: Refused) -> HttpResponse:
    response = problem(request, 422, _("That was refused"), refusals.worded(error))
    if control := refusals.control(error):
        response["X-Control"] = control
    if error.code == "preview_outdated":
        response["HX-Trigger"] = "preview-outdated"
    return response


def _no_such_wave(request: HttpRequest, error: NoSuchWave) -> HttpResponse:
    """Offers the same screen in each wave that there is."""
    if from_script(request):
        return problem(request, 404, "", f"{error} {_('Reload the page.')}")
    # The links of this page must not carry the wave that is missing.
    vars(request).pop("tab_wave", None)
    choices = []
    for name in error.known:
        query = request.GET.copy()
        for parameter in ("wave", "before", "after", "against"):
            if query.get(parameter) == error.name:
                query[parameter] = name
        choices.append((name, f"{request.path}?{query.urlencode()}"))
    context = {"title": _("No such wave"), "message": str(error), "choices": choices}
    return render(request, "problem.html", context, status=404)


class Problems:
    def __init__(self, respond: Handler) -> None:
        self._respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self._respond(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        match error:
            case Unreachable():
                message = _("Vortex’s engine (Core) is not answering. Your corpus is safe.")
                return problem(request, 503, _("Waiting for the engine"), message, waiting=True)
            case Unavailable(unanswered=True) if request.method == "POST":
                # With this status, the screen sends the write again instead of calling it refused.
                return problem(request, 503, _("Waiting for the engine"), str(error))
            case Unavailable(cancelled=True) if "X-Sent-Before" in request.headers:
                message = _("Cancelled, but an earlier try may have gone through. See the history.")
                return problem(request, 409, "", message)
            case Unavailable(cancelled=True) if from_script(request):
                response = problem(request, 409, "", str(error))
                response["X-Cancelled"] = "1"  # The user asked for it, so it is shown as no error.
                return response
            case Unavailable(cancelled=True):
                return HttpResponse(status=204)  # The browser stays on the page that it has.
            case Unavailable():
                return problem(request, 500, _("That did not work"), str(error))
            case Outdated():
                return problem(request, 409, _("Things have changed"), str(error))
            case Refused(code="conflict") if from_script(request):
                return conflicts.dialog(request, error)
            case Refused():
                return _refused(request, error)
            case NoSuchWave():
                return _no_such_wave(request, error)
            case WebEntityNotFound() | Http404():
                return problem(request, 404, _("Not found"), str(error))
            case PermissionDenied():
                return problem(request, 403, _("Not allowed"), str(error))
        return None


def csrf_failed(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = _("This form is out of date, or came from another site. Reload the page.")
    return problem(request, 403, _("Not allowed"), message)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """In plain text: under a host name that is not ours, no page can be built."""
    if isinstance(exception, RequestDataTooBig | TooManyFieldsSent):
        message = _("A form holds at most %(size)d MB and %(fields)d fields. Use a file.") % {
            "size": MAX_TYPED >> 20,
            "fields": MAX_FIELDS,
        }
    else:
        message = _("This request is malformed, or Vortex is not served under this host name.")
    return HttpResponse(message, "text/plain; charset=utf-8", 400)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(request, 404, _("Not found"), _("There is no page at this address."))


def crashed(request: HttpRequest) -> HttpResponse:
    message = _("The site met a fault. The cause is in logs/site.log, in the data folder.")
    return problem(request, 500, _("That did not work"), message)
