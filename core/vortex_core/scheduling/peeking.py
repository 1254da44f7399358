"""Users' calls to have home pages read for the review."""

from contextlib import suppress

from vortex_core.curation import Curation
from vortex_core.scheduling.peek_runs import PeekRun
from vortex_core.scheduling.scheduler import Scheduler
from vortex_core.url import InvalidUrl, Url
from vortex_idl.domain.corpus_names import slug
from vortex_idl.generated.jacomytree import HomePage
from vortex_idl.generated.model import Address
from vortex_idl.generated.peeks import PeekProgress, PeekRequest


class Peeking:
    def __init__(self, scheduler: Scheduler, curation: Curation) -> None:
        self._scheduler = scheduler
        self._curation = curation

    def start(self, corpus: str, request: PeekRequest) -> list[int]:
        tree, pages = self._scheduler.tree, []
        chosen = tree.choosePeeks(corpus, request)
        with self._curation.reading(corpus, in_bulk=False) as book:
            for page in chosen:
                with suppress(InvalidUrl):
                    url = book.read(Url.parse(page.address.url)).url
                    # No link shows that a home page's scheme works.
                    home = Address(key=url.key, url=url.href, guessed=True)
                    pages.append(HomePage(entity=page.entity, address=home))
            hosts = tree.queuePeeks(corpus, pages)
        if hosts:
            with self._scheduler.changed:
                run = self._run_of(corpus)
                run.generation, run.poll_at, run.error = run.generation + 1, 0.0, None
                run.down_hosts.difference_update(hosts)
                self._scheduler.request_turns(run, hosts if run.number else [])
                self._scheduler.hosts.move_to_front(run.lane, hosts)
            self._scheduler.wake()
        return [page.entity for page in pages]

    def progress(self, corpus: str, entities: list[int]) -> PeekProgress:
        progress = self._scheduler.tree.countPeeks(corpus, entities)
        if progress.waiting:
            with self._scheduler.changed:
                if error := self._run_of(corpus).error:
                    raise error
            self._scheduler.wake()
        return progress

    def _run_of(self, corpus: str) -> PeekRun:
        new = PeekRun(slug(corpus))
        run = self._scheduler.crawls.setdefault(new.lane, new)
        assert isinstance(run, PeekRun)
        self._scheduler.changed.notify_all()
        return run
