// JacomyTree: the memory structure, and the only writer of corpus files.
//
// It sees keys, and knows no site's special case. Wherever a call takes a UrlTable, the rows
// become pages, and each proposal becomes an entity unless an equal or longer prefix owns that
// URL or a user deleted that prefix. What a call has answered survives a kill.
//
// Core crawls in a loop. `openIteration` gives each entity a visit. For a visit with no page
// waiting, `getFrontiers` gives the candidates for its next level, and `advanceVisits` queues
// those that Core admits, or ends the visit with a verdict. `listQueued` gives the pages to
// fetch, and `storeResults` stores what came back.

include "errors.thrift"
include "model.thrift"
include "crawl.thrift"
include "evidence.thrift"
include "records.thrift"
include "networks.thrift"
include "peeks.thrift"
include "store.thrift"
include "core.thrift"

/** A seed: a start page to add, and what to set on its entity. */
struct Planting {
  /** The row of the URL as typed. */
  1: required i32 row
  /** It was typed with no scheme, so the one that it has now is a guess. */
  2: required bool guessed
  /** Its name, status and tags; and in `add_prefixes`, a boundary that the user chose. */
  3: required model.EntityEdit edit
  /** The address as the user gave it, for the record. If "", the row's is recorded. */
  40: string entered = ""
}

/** Plantings as columns. All but `edits` have an item for each seed. */
struct PlantingColumns {
  1: required list<i32> rows
  2: required list<bool> guessed
  3: required list<string> entered
  /** "" for none. */
  4: required list<string> names
  /** Its place in `edits`. Seeds with the same status, tags and boundary share one. */
  5: required list<i32> edit_numbers
  6: required list<model.EntityEdit> edits
}

struct Planted {
  /** For each planting. Absent `entity`: it fell to Rest of the world, and was left out. */
  1: required list<model.Ownership> owners
  /** For each planting: it was a start page already. */
  2: required list<bool> known
  3: required model.Change change
  /** `owners` as columns, with the id 0 for Rest of the world. */
  4: list<i32> entities = []
  5: list<string> names = []
  6: list<model.EntityStatus> statuses = []
}

/** The rules stored in a corpus. One of them, `* shipped N`, pins the version of the shipped rules. */
struct RuleSet {
  1: required list<model.Rule> rules
  /** Differs whenever the rules do. */
  2: required string version
  /** The erased places, which no table may name. Absent when there are none. */
  3: optional evidence.BanList erased
}

/** Stored pages to be read again because the rules change. */
struct Rereading {
  /** Pages at or below these keys, and all that exceptions have touched. */
  1: list<model.Key> under = []
  /** Pages at or below these keys, if their id is `since` or more. */
  2: list<model.Key> recent_under = []
  3: i32 since = 0
  /** Unless it is empty, a page below `under` must also be derived, or have one of these in its key. */
  4: list<string> marks = []
  /** Unless it is 0, only those of these pages whose id is below it. */
  5: i32 older_than = 0
  /** Unless it is 0, only those of these pages whose id is this or more. It is quick if they are few. */
  6: i32 not_older_than = 0
}

/** It stands for the pages that were stored at one moment, for as long as none of them changes. */
struct PageMark {
  1: string token = ""
  /** Pages that are stored later have this id or a higher one. */
  2: i32 next_id = 0
}

/** The prefixes that entities own in some parts of the tree, and those that users released. */
struct Boundaries {
  1: required list<model.Prefix> owned
  2: required list<model.Prefix> released
}

/** What newer shipped rules make of a corpus. The first three are as in `setRules`. */
struct Regrouping {
  1: required list<model.Rule> rules
  2: required list<model.UrlTable> reread
  3: map<model.Key, model.Key> rekeyed = {}
  /** The new keys of released prefixes. */
  4: list<model.Prefix> released = []
  /** Prefixes that the old rules made, and that the new ones see as part of a wider entity. */
  5: list<model.Prefix> outgrown = []
  /** Stored pages that the new rules know to be an erased account's. */
  6: list<model.Key> erased = []
}

/** Stored pages, aliases included, in parallel lists. */
struct StoredUrls {
  1: list<model.Key> keys = []
  2: list<string> urls = []
  /** Indexes of those that exist only as the targets of exceptions. */
  3: list<i32> derived = []
  4: optional string cursor
  /** How many pages were looked at to find these, and how many the corpus has. */
  5: i32 seen = 0
  6: i32 of_all = 0
}

/** What undoing or redoing a step takes. */
struct UndoPlan {
  1: required model.Step step
  /** The corpus's rules as they will be. */
  2: required list<model.Rule> rules
  3: required Rereading rereading
  /** The step whose changes are to be reversed: `step`, or its latest undo or redo. */
  4: i32 last = 0
  /** Pages that an earlier undo dropped, and that are needed again. */
  5: optional StoredUrls returning
}

/**
 * Why a page is in the crawl queue:
 * - `start`: it is a start page of the visit.
 * - `page`: a page of the visit links to it.
 * - `sitemap`: it is read only to find more start pages.
 * - `errand`: it is a short link, fetched only to learn where it leads.
 * - `canonical`: a page of the visit names it with `rel=canonical`. It is kept only if they match.
 * Corpus files hold these words, so they cannot be renamed.
 */
typedef string QueueRole (values = "QUEUE_ROLES")
const list<QueueRole> QUEUE_ROLES = ["start", "page", "sitemap", "errand", "canonical"]

/** A page in the crawl queue. */
struct QueuedPage {
  1: required crawl.Task task
  2: required model.Key key
  /** Clicks from a start page. */
  3: i32 depth = 0
  /** Core's notes on this fetch: its redirect chain, tries and crashes. "" at first. */
  4: string notes = ""
  5: bool guessed = false
  /** The key of the task's address, while Core follows a redirect that it has not stored. Else "". */
  6: model.Key detour = ""
  /** Its visit's settings, if they are not the iteration's. */
  20: optional model.Settings settings
  /** Its host's, once a browser has read a page there in this iteration. */
  90: optional crawl.RenderingRecord rendering
  /** In a dated wave: the only place from which it may be read. */
  80: optional crawl.Archive archive
}

/** A page that a visit could take up. One that is stored is walked through, unless in a recrawl. */
struct Candidate {
  /** The entity whose visit it would join. */
  1: required i32 entity
  /** A home page comes with an empty key, for Core to read. */
  2: required model.Address address
  3: required i32 depth
  4: required QueueRole role
}

/** Many `Candidate`s of the role `page`, in lists of one length, which travel much faster. */
struct CandidateColumns {
  1: list<i32> entities = []
  2: list<i32> depths = []
  3: list<model.Key> keys = []
  4: list<string> urls = []
}

struct StartPage {
  /** The entity whose visit it opened. */
  1: required i32 entity
  2: required string url
  /** Of the last page of its redirect chain. */
  3: required model.Outcome outcome
  4: optional i32 http_status
  5: string detail = ""
  /** Where its redirects leave the entity, if they do. */
  6: optional string moved_to
  7: bool needs_javascript = false
  /** Pages of the visit were skipped because this page's host is down. */
  8: bool host_down = false
}

/** A visit with no page waiting, and where it could go on. With scope `web`, all visits at once. */
struct Frontier {
  1: required list<crawl.Visit> visits
  /** Pages not yet in the walk: the shallowest first, then the most cited. None of an OUT entity. */
  2: required list<Candidate> candidates
  /** The candidates come from the links of the pages fetched so far, and no others will. */
  3: bool follows_links = false
  /** With `follows_links`: the start pages, as they ended. */
  4: list<StartPage> starts = []
  /** The visits also start from their sites' sitemaps. */
  5: bool sitemaps = false
  /** It rises whenever a user changes the iteration's visits. */
  6: i32 revision = 0
  /** Only with `as_columns`: the candidates of the role `page`. They go before `candidates`. */
  7: optional CandidateColumns pages
}

/** Core's decision on a frontier. */
struct Advance {
  /** The visits, with their new level and counts; with a verdict if they are finished. */
  1: required list<crawl.Visit> visits
  2: list<Candidate> admitted = []
  /** The frontier's links are dealt with. False: the next frontier must offer the rest again. */
  3: bool follows_links = false
  /** As in the frontier. The decision is dropped if that is out of date. */
  4: i32 revision = 0
}

/** What one fetch changes. Rows are those of the call's UrlTable. */
struct PageResult {
  /** With its links left out. */
  1: required crawl.Fetch fetch
  /** Set: the page stays in the queue, to be fetched as this says. Nothing else is stored. */
  2: optional QueuedPage again
  /** The address that answered. */
  3: string url = ""
  4: optional model.Outlinks links
  5: list<i32> listed = []
  /** For a redirect: the target's row, and whether the page becomes its alias or links to it. */
  6: optional i32 target
  7: bool is_alias = false
  /** The address, cookies and notes of the next hop. It is queued if it is in scope. */
  8: optional QueuedPage hop
  /** The page of the same host that its `rel=canonical` names. */
  20: optional model.Address canonical
  /** What it lists on other domains. Only the pages of its own entity are kept. */
  21: list<i32> listed_elsewhere = []
  /**
   * For a row that this page names, the addresses to fetch that it gave, with exceptions applied.
   * A row is left out if it is no alias, and the page gave only the address that the table has.
   */
  22: map<i32, list<string>> spellings = {}
  /** For a redirect that is a link. */
  60: model.LinkPlace place = "content"
  /** The settings when it was handed to a worker. The crawl's may have changed since. */
  40: optional model.Settings sent_with
  /** As in `BatchResult`. */
  41: bool is_proxied = false
  /** If a browser read some page of its batch: the batch's host, with its record since. */
  90: optional map<string, crawl.RenderingRecord> rendering
}

/** What Core makes of a record of a file, or of a stored document. */
struct RecordReading {
  /** Of its page, with exceptions applied. */
  1: required model.Key key
  2: required i64 date
  3: required PageResult result
  /** For a stored document: its SHA-256. The reading is dropped if the page has another by now. */
  4: optional binary sha256
  /** For a record: the row of its own address. */
  5: optional i32 row
}

/** What is left to do. After `storeResults` and `advanceVisits`, only what they changed. */
struct Backlog {
  /** Hosts with pages waiting. */
  1: list<string> hosts = []
  /** Entities whose visit is unfinished, with no page waiting. */
  2: list<i32> idle = []
  /** The running iteration, without its counts. Absent when none is running. */
  3: optional crawl.Iteration iteration
  /** Every visit is finished, so `getBacklog` would close the iteration. */
  4: bool done = false
}

/** An entity's home page. `choosePeeks` leaves the key empty, for Core to read. */
struct HomePage {
  1: required i32 entity
  2: required model.Address address
}

/** What is left to read for the review. */
struct PeekBacklog {
  /** Hosts with home pages waiting, in the order in which those were queued. */
  1: required list<string> hosts
  /** What to fetch them with. Every field is set. */
  2: required model.Settings settings
  /** In a dated wave, home pages too are read from its archive. */
  80: optional crawl.Archive archive
}

/** Pages whose hosts may be asked whether the network works. None is OUT, or erased. */
struct Witnesses {
  /** Of hosts that have answered. */
  1: list<model.Address> answered = []
  /** If there are none: a few that wait in the queue. */
  2: list<model.Address> waiting = []
}

/** A stored redirect from a page of one entity to another entity. */
struct Redirect {
  1: required i32 source
  2: required i32 target
  3: required string source_url
  4: required string target_url
}

/** Every entity but the OUT ones and Rest of the world, in parallel lists. */
struct Outline {
  1: required list<i32> ids
  2: required list<string> names
  3: required list<model.EntityStatus> statuses
  4: required list<i32> cited
  /** The keys of its prefixes, with spaces between them. */
  5: required list<string> prefixes
  /** The page links that it gets from entities that are not OUT; who gives most, and how many. */
  6: required list<i64> links
  7: required list<i32> main_citers
  8: required list<i64> main_links
  /** The pairs of entities whose merge a user has dismissed. */
  9: list<list<i32>> dismissed = []
}

/** As `Outline`, with no names and no item to decode for each entity. Numbers are little-endian. */
struct PackedOutline {
  /** The keys of the prefixes, by entity and then by age, with spaces between them. */
  1: required string keys
  /** 32-bit integers: the owner of each key. */
  2: required binary owners
  /** A byte for each key: 1 if its owner is not DISCOVERED. */
  3: required binary reviewed
  /** A byte for every id from 0: an index in STATUSES. */
  4: required binary statuses
  /** A 32-bit integer for every id from 0. */
  5: required binary cited
  /** The entities that have a prefix with a path. The next three lists have an item for each. */
  6: required list<i32> with_paths
  7: required list<i64> links
  8: required list<i32> main_citers
  9: required list<i64> main_links
  10: list<list<i32>> dismissed = []
}

service JacomyTree extends store.Store {
  // ------------------------------------------------------------ Pages and links

  /** Add links to those that the pages have, outside the history. Returns how many were new. */
  i32 storeURLLinks(1: string corpus, 2: model.UrlTable table, 3: list<model.Outlinks> links)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The same, as a part of the step that imports `file`. See Core's `importLinkBatch`. */
  core.LinkReport storeLinkBatch(1: string corpus, 2: model.UrlTable table, 3: list<model.Outlinks> links, 4: string file, 5: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Core's `importNetwork`, once it has checked the new entities' prefixes. */
  networks.NetworkImported storeNetwork(1: string corpus, 2: networks.NetworkImport network, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** The `fingerprints` of a preview of that. */
  list<i64> findNewLinks(1: string corpus, 2: model.UrlTable table, 3: list<model.Outlinks> links)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Add manual links, as a curation step. */
  model.Change addURLLinks(1: string corpus, 2: model.UrlTable table, 3: list<model.Outlinks> links, 4: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  Planted plantSeeds(1: string corpus, 2: model.UrlTable table, 3: list<Planting> plantings, 4: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** `plantSeeds` for a long list. The reply's `owners` is empty. */
  Planted plantSeedColumns(1: string corpus, 2: model.UrlTable table, 3: PlantingColumns seeds, 4: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** All of Core's `erase` that lies in the corpus file. */
  evidence.Erasure erasePages(1: string corpus, 2: evidence.ErasureRequest request, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** Redirects out of entities' start pages and home pages. */
  list<Redirect> listRedirects(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** What Core needs to suggest merges, which is far less to send than `getWEGraph`. */
  Outline outlineWebEntities(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The same, in a form that is several times quicker to send and to read. */
  PackedOutline packOutline(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Those of these entities that exist. */
  list<model.EntityRef> nameWebEntities(1: string corpus, 2: list<i32> ids)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  // ------------------------------------------------------------ Rules and undo

  RuleSet getRules(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * `held` again, if none of its pages has been dropped, respelled or renamed since it was given.
   * Otherwise a new mark, which also ends any other.
   */
  PageMark markPages(1: string corpus, 2: PageMark held)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The stored URLs that Core must read again for a change of rules, 50,000 at a time. */
  StoredUrls listStoredUrls(1: string corpus, 2: Rereading rereading, 3: string cursor = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The prefixes that entities own at or below a key. `in_parts` gives those of the next 50,000 keys. */
  list<model.Prefix> listPrefixes(1: string corpus, 2: model.Key under, 3: bool in_parts = false, 4: model.Key after = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * Replace the corpus's rules, and regroup the stored pages in `reread`, which Core has read
   * again under the new rules. The owner of a prefix in `rekeyed` also gets it under its new key,
   * if that is free. `unmade` has a rule on each line, whose untouched entities are removed.
   */
  model.Change setRules(1: string corpus, 2: list<model.Rule> rules, 3: list<model.UrlTable> reread, 4: map<model.Key, model.Key> rekeyed, 5: model.Intent intent, 6: string unmade = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  Boundaries listBoundaries(1: string corpus, 2: list<model.Key> under)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** As `setRules`, and it also merges and removes the untouched entities that were wrong. */
  core.RuleUpdate updateShippedRules(1: string corpus, 2: Regrouping plan, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The first half of an undo, which changes nothing. Refused when there is nothing to undo. */
  UndoPlan planUndo(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The second half, with the plan's pages read again. Refused unless `step` is still the latest. */
  void undoStep(1: string corpus, 2: i32 step, 3: list<model.UrlTable> reread)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The first half of Core's `revert`, or with `again` of its `redoStep`. It changes nothing. */
  UndoPlan planRevert(1: string corpus, 2: i32 step, 3: bool again)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The second half, with the plan's `last` and its pages as the rules to come read them. */
  model.Change revertStep(1: string corpus, 2: i32 last, 3: list<model.UrlTable> reread, 4: model.UrlTable returning, 5: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  // ------------------------------------------------------------ Documents that were not just fetched

  /** For each key, the date of the wave's capture of it, or 0. Refused as `importRecords` is. */
  list<i64> getCaptureDates(1: string corpus, 2: string wave, 3: list<model.Key> keys)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The second half of Core's `importRecords`. */
  list<records.RecordResult> storeRecords(1: string corpus, 2: string wave, 3: crawl.SourceFile file, 4: model.UrlTable table, 5: list<RecordReading> readings, 6: list<string> files)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * The second half of Core's `rereadDocuments`. Returns how many captures changed. `scope` tells one
   * choice of entities from another, and is empty for all of them.
   */
  i32 storeRereadings(1: string corpus, 2: model.UrlTable table, 3: list<RecordReading> readings, 4: string wave = "", 5: string scope = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** After the last of them: settle the places of links that depend on a whole site, and note that it has ended. */
  void finishRereading(1: string corpus, 2: string wave = "", 3: string scope = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  // ------------------------------------------------------------ The crawl queue

  /** Add visits to the unfinished iteration and set it running, or open one. False: nothing to crawl. */
  bool openIteration(1: string corpus, 2: core.CrawlRequest request)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** `openIteration`, rolled back. */
  crawl.CrawlPreview previewIteration(1: string corpus, 2: core.CrawlRequest request)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** Set the unfinished iteration running, paused or cancelled. */
  void setIterationState(1: string corpus, 2: crawl.IterationState state, 3: string message = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Pause a running iteration. With no message, resume it, if it is an outage that has paused it. */
  void setOutage(1: string corpus, 2: string message)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Those of `known` that may still be fetched; with `search`, also the last read, in any wave. */
  Witnesses listWitnesses(1: string corpus, 2: list<model.Address> known, 3: bool search)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** An iteration whose visits are all finished is closed, and the next opened if one was asked for. */
  Backlog getBacklog(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Up to `limit` waiting pages for each host, oldest first, all with the same settings. They stay in the queue. */
  list<QueuedPage> listQueued(1: string corpus, 2: list<string> hosts, 3: i32 limit)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Store pages, links, text, new entities and done marks at once. Repeats are ignored. */
  Backlog storeResults(1: string corpus, 2: model.UrlTable table, 3: list<PageResult> results, 4: list<model.Key> shorteners)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The frontiers of these entities' visits. A visit that has a page waiting has none. */
  list<Frontier> getFrontiers(1: string corpus, 2: list<i32> entities, 3: list<model.Key> shorteners, 4: bool as_columns = false)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Store Core's decisions on frontiers. `table` holds the admitted pages whose keys Core made. */
  Backlog advanceVisits(1: string corpus, 2: model.UrlTable table, 3: list<Advance> advances, 4: list<model.Key> shorteners)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  // ------------------------------------------------------------ The queue of peeks

  /** The home pages that a request stands for, most promising first. */
  list<HomePage> choosePeeks(1: string corpus, 2: peeks.PeekRequest request)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** Queue those that do not wait already. Returns their hosts, in the order given. */
  list<string> queuePeeks(1: string corpus, 2: list<HomePage> pages)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  PeekBacklog getPeekBacklog(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** As `listQueued`. */
  list<QueuedPage> listQueuedPeeks(1: string corpus, 2: list<string> hosts, 3: i32 limit)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** A result with `again` or `hop` stays in the queue, and its host is returned. Repeats are ignored. */
  list<string> storePeeks(1: string corpus, 2: list<PageResult> results)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  peeks.PeekProgress countPeeks(1: string corpus, 2: list<i32> entities)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)
}
