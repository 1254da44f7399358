"""The JacomyTree service: each call of the IDL, bound to the function that answers it."""

import inspect
import time
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from vortex_idl.rpc import work
from vortex_jacomytree import access, check, disk, file_operations, waves
from vortex_jacomytree.coding import agreement, codes, reconciling, rounds
from vortex_jacomytree.comparison import links as link_changes
from vortex_jacomytree.comparison import sites as site_changes
from vortex_jacomytree.comparison.timeline import find_unknown
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling import (
    backlog,
    batches,
    iterations,
    outages,
    requests,
    visits,
)
from vortex_jacomytree.curation import (
    entities,
    history,
    link_imports,
    links,
    network_imports,
    rule_update,
    rules,
    seeds,
    settings,
    stop_list,
    suggested_merges,
    tags,
    undo,
    writes,
)
from vortex_jacomytree.erasure.calls import erase
from vortex_jacomytree.library import Library
from vortex_jacomytree.peeks import choosing, peek_queue, stored_peeks
from vortex_jacomytree.provenance import reading as provenance
from vortex_jacomytree.queries import entities as entity_queries
from vortex_jacomytree.queries import graphs, link_table, networks, outline, pages, stored_pages
from vortex_jacomytree.queries import links as link_queries
from vortex_jacomytree.records import documents, imports, rereading
from vortex_jacomytree.review import cutoffs, listing, progress
from vortex_jacomytree.search import by_entity, hits, timeline
from vortex_jacomytree.terms import jobs as term_jobs
from vortex_jacomytree.wave_views import in_wave

P = ParamSpec("P")
R = TypeVar("R")

# Whoever has read a corpus is expected to read it again within this many seconds.
READER_STAYS = 60


def on_corpus(
    answer: Callable[Concatenate[Corpus, P], R], *, lock: bool = True, create: bool = False
) -> Callable[Concatenate["Service", str, P], R]:
    """Make a call out of a function whose first argument is the open corpus.

    With `lock=False` the function takes the corpus's lock itself, so that it can do its long work
    without it. With `create`, a corpus that does not exist is made.
    """

    def call(service: "Service", name: str, /, *arguments: P.args, **named: P.kwargs) -> R:
        with service.library.using(name, create) as corpus, corpus.turns.answering():
            try:
                if not lock:
                    return answer(corpus, *arguments, **named)
                with corpus.call_turn():
                    return answer(corpus, *arguments, **named)
            except writes.Repeated as repeated:
                return cast(R, repeated.answer)

    return call


def on_wave(answer: Callable[..., R], *, lock: bool = True) -> Callable[..., R]:
    """`on_corpus` for a read that takes one more argument, last: the name of the wave to read."""
    own = len(inspect.signature(answer).parameters) - 1

    def read(corpus: Corpus, /, *arguments: Any, wave: str = "", **named: Any) -> R:
        if len(arguments) > own:
            arguments, wave = arguments[:own], arguments[own]
        corpus.read_until = time.monotonic() + READER_STAYS
        return answer(in_wave(corpus, wave), *arguments, **named)

    return on_corpus(read, lock=lock)


def in_bulk(write: Callable[Concatenate[Corpus, P], R]) -> Callable[Concatenate[Corpus, P], R]:
    """Wrap a large write, which takes its turn among those before it takes the lock."""

    def call(corpus: Corpus, /, *arguments: P.args, **named: P.kwargs) -> R:
        with corpus.bulk_turn(), corpus.lock:
            return write(corpus, *arguments, **named)

    return call


def on_library(
    answer: Callable[Concatenate[Library, P], R],
) -> Callable[Concatenate["Service", P], R]:
    def call(service: "Service", /, *arguments: P.args, **named: P.kwargs) -> R:
        return answer(service.library, *arguments, **named)

    return call


class Service:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.calls = work.Calls()
        self.watchWork, self.cancelWork = self.calls.watch, self.calls.cancel

    listCorpora = on_library(Library.list_corpora)
    createCorpus = on_library(file_operations.create)
    renameCorpus = on_library(file_operations.rename)
    copyCorpus = on_library(file_operations.copy)
    deleteCorpus = on_library(file_operations.delete)
    emptyCorpus = on_library(file_operations.empty)
    backupCorpus = on_library(file_operations.backup)
    restoreCorpus = on_library(file_operations.restore)
    upgradeCorpus = on_library(Library.start_upgrade)
    erasePages = on_library(erase)
    checkCorpus = on_corpus(check.check, lock=False)
    getStatus = on_wave(iterations.status)
    getSettings = on_corpus(settings.get)
    setSettings = on_corpus(settings.update, create=True)

    lookupWebEntity = on_wave(entity_queries.lookup, lock=False)
    lookupWebEntities = on_wave(entity_queries.lookup_all)
    getWebEntity = on_wave(entity_queries.get, lock=False)
    listWebEntities = on_wave(listing.list_entities, lock=False)
    outlineWebEntities = on_corpus(outline.outline, lock=False)
    packOutline = on_corpus(outline.packed_outline, lock=False)
    nameWebEntities = on_corpus(outline.name_entities)
    getFamily = on_corpus(entity_queries.family)
    createWebEntity = on_corpus(entities.create, create=True)
    editWebEntities = on_corpus(entities.edit, create=True)
    mergeWebEntities = on_corpus(entities.merge)
    acceptMerge = on_corpus(suggested_merges.accept)
    dismissMerge = on_corpus(suggested_merges.dismiss)
    deleteWebEntities = on_corpus(entities.delete)
    plantSeeds = on_corpus(seeds.plant, create=True)
    plantSeedColumns = on_corpus(seeds.plant_columns, create=True)

    getReview = on_wave(progress.get, lock=False)
    putOutBelow = on_corpus(cutoffs.put_out_below, lock=False)
    listStopEntries = on_corpus(stop_list.list_entries)
    addStopEntries = on_corpus(stop_list.add, create=True)
    removeStopEntries = on_corpus(stop_list.remove)

    listCategories = on_corpus(tags.list_categories)
    setCategory = on_corpus(tags.set_category, create=True)
    renameCategory = on_corpus(tags.rename_category)
    deleteCategory = on_corpus(tags.delete_category)
    renameTag = on_corpus(tags.rename_value)
    getCodebook = on_corpus(tags.get_codebook)
    setCodebook = on_corpus(tags.set_codebook, create=True)

    listRounds = on_corpus(rounds.list_rounds)
    startRound = on_corpus(rounds.start)
    closeRound = on_corpus(rounds.close)
    getSample = on_corpus(rounds.sample)
    getCodingQueue = on_corpus(rounds.queue)
    setCodes = on_corpus(codes.set_codes)
    tryCodes = on_corpus(codes.try_codes)
    listCodes = on_corpus(codes.list_codes)
    getAgreement = on_corpus(agreement.get, lock=False)
    reconcile = on_corpus(reconciling.reconcile)
    reconcileUnanimous = on_corpus(reconciling.reconcile_unanimous)

    listPages = on_wave(pages.list_pages, lock=False)
    listBranches = on_wave(pages.list_branches, lock=False)
    storeURLLinks = on_corpus(in_bulk(links.store), lock=False, create=True)
    storeLinkBatch = on_corpus(in_bulk(link_imports.store_batch), lock=False, create=True)
    findNewLinks = on_corpus(link_imports.find_new)
    storeNetwork = on_corpus(in_bulk(network_imports.store), lock=False, create=True)
    listNetworks = on_wave(networks.list_networks)
    listSourceIds = on_corpus(networks.list_source_ids)
    addURLLinks = on_corpus(links.add, create=True)
    removeURLLinks = on_corpus(links.remove)
    listURLLinks = on_wave(link_queries.list_page_links, lock=False)
    listWELinks = on_wave(link_queries.list_entity_links)
    removeWELink = on_corpus(links.remove_entity_link)
    restoreWELink = on_corpus(links.restore_entity_link)
    listRedirects = on_corpus(link_queries.list_redirects)
    getWEGraph = on_wave(graphs.entity_graph, lock=False)
    getWEColumns = on_wave(graphs.entity_columns, lock=False)
    getLinkTable = on_wave(link_table.link_table, lock=False)
    getURLGraph = on_wave(graphs.url_graph, lock=False)

    searchPages = on_wave(hits.search_pages, lock=False)
    listTerms = on_wave(term_jobs.list_terms, lock=False)
    searchTimeline = on_wave(timeline.search_timeline, lock=False)
    searchWebEntities = on_wave(by_entity.search_entities, lock=False)

    listWaves = on_corpus(waves.list_waves)
    startWave = on_corpus(waves.start, create=True)
    useWave = on_corpus(waves.use)
    renameWave = on_corpus(waves.rename, create=True)
    deleteWave = on_corpus(waves.delete, lock=False)

    diffWELinks = on_corpus(link_changes.diff, lock=False)
    findUnknownLinks = on_corpus(find_unknown, lock=False)
    diffVerdicts = on_corpus(site_changes.diff_verdicts)
    diffTexts = on_corpus(site_changes.diff_texts)

    getCapture = on_wave(stored_pages.get_capture, lock=False)
    listDocuments = on_wave(documents.list_documents)
    getCaptureDates = on_corpus(imports.capture_dates)
    storeRecords = on_corpus(in_bulk(imports.store), lock=False, create=True)
    finishImport = on_corpus(imports.finish)
    finishRereading = on_corpus(rereading.finish)
    settlePlaces = on_corpus(rereading.settle_places)
    storeRereadings = on_corpus(in_bulk(rereading.store), lock=False)
    getDiskUse = on_corpus(disk.disk_use, lock=False)
    pruneDocuments = on_corpus(disk.prune_documents, lock=False)

    getRules = on_corpus(rules.get_committed, lock=False)
    markPages = on_corpus(rules.mark_pages)
    listStoredUrls = on_corpus(rules.list_urls)
    listPrefixes = on_corpus(rules.list_prefixes)
    listBoundaries = on_corpus(rule_update.list_boundaries)
    updateShippedRules = on_corpus(rule_update.update)
    setRules = on_corpus(rules.update, create=True)
    findWrite = on_corpus(writes.find)
    listSteps = on_corpus(history.list_steps)
    listEditedEntities = on_corpus(history.list_edited_entities)
    getStep = on_corpus(history.get_step)
    listAuthors = on_corpus(history.list_authors)
    planUndo = on_corpus(undo.plan_undo)
    planRevert = on_corpus(undo.plan_revert)
    revertStep = on_corpus(undo.revert)
    undoStep = on_corpus(undo.undo)

    listIterations = on_wave(iterations.list_iterations)
    listVisits = on_corpus(visits.list_visits)
    openIteration = on_corpus(requests.open_iteration)
    previewIteration = on_corpus(requests.preview)
    setIterationState = on_corpus(iterations.set_state)
    setOutage = on_corpus(outages.set_outage)
    listWitnesses = on_corpus(outages.list_witnesses)
    getBacklog = on_corpus(backlog.get)
    listQueued = on_corpus(backlog.list_queued)
    storeResults = on_corpus(batches.store, lock=False)
    getFrontiers = on_corpus(batches.get_frontiers, lock=False)
    advanceVisits = on_corpus(batches.advance, lock=False)

    choosePeeks = on_corpus(choosing.choose, lock=False)
    queuePeeks = on_corpus(peek_queue.add)
    cancelPeeks = on_corpus(peek_queue.cancel)
    getPeekBacklog = on_corpus(peek_queue.backlog)
    listQueuedPeeks = on_corpus(peek_queue.list_queued)
    storePeeks = on_corpus(stored_peeks.store)
    listPeeks = on_corpus(stored_peeks.list_peeks)
    countPeeks = on_corpus(stored_peeks.count)

    getProvenance = on_wave(provenance.get)

    setAccess = on_corpus(access.edit)
    listAccess = on_corpus(access.of_entity)
    listAccessUses = on_wave(access.list_uses)
