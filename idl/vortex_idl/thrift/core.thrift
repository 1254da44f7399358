// Core: the service that clients and workers call. It reads URLs, applies rules and schedules.

include "errors.thrift"
include "model.thrift"
include "cluster.thrift"
include "crawl.thrift"
include "evidence.thrift"
include "records.thrift"
include "networks.thrift"
include "peeks.thrift"
include "store.thrift"

/** How Core reads one input: `error` alone, or the rest. */
struct Lookup {
  1: required string input
  2: optional string error
  /** Its key and address, with exceptions applied. */
  3: optional model.Address address
  4: optional model.Key stem
  /** Its owner and the prefix that decided. Absent for Rest of the world. */
  5: optional model.EntityRef entity
  6: optional model.Prefix prefix
  /** What the creation rules give. Absent when they give nothing. */
  7: optional model.Proposal proposal
  /** The creation rule that applies, and the exceptions that did. */
  8: optional model.Rule rule
  9: list<model.Rule> exceptions = []
  /** The stored page that it redirects to, and so counts for. */
  10: optional string alias_of
}

/** A URL as typed, and what to set on its entity. */
struct Seed {
  1: required string url
  2: optional string name
  /** Absent: IN. But a start page that is added again leaves the status as it is. */
  3: optional string status
  4: map<string, list<string>> tags = {}
  /** The entity's boundary, at or above the URL. Absent: the rules choose. */
  5: optional model.Prefix prefix
}

/** What came of one seed: `error` alone, or the rest. */
struct SeedResult {
  1: required string input
  2: optional string error
  3: optional model.EntityRef entity
  /** It was a start page already. */
  4: bool known = false
}

struct SeedReport {
  1: required list<SeedResult> results
  2: required model.Change change
}

/** The fields of `Seed` that many seeds have in common. */
struct SeedEdit {
  1: optional string status
  2: map<string, list<string>> tags = {}
  3: optional model.Prefix prefix
}

/** Seeds as columns. All but `edits` have an item for each seed. */
struct SeedColumns {
  1: required list<string> urls
  /** "" for none. */
  2: required list<string> names
  /** Its place in `edits`, counted from 0. */
  3: required list<i32> edit_numbers
  4: required list<SeedEdit> edits
}

/** A `SeedReport` as columns. */
struct SeedReportColumns {
  /** The reason for each seed refused, by its index. */
  1: required map<i32, string> refused
  /** These four have an item for each of the other seeds, in order. Three are of its entity. */
  2: required list<i32> entities
  3: required list<string> names
  4: required list<model.EntityStatus> statuses
  5: required list<bool> known
  6: required model.Change change
}

/** A link between two URLs as typed. */
struct TypedLink {
  1: required string source
  2: required string target
  3: string anchor = ""
}

/** Many links, whose ends are places in `urls`, counted from 0. */
struct NumberedLinks {
  /** As they were typed. */
  1: list<string> urls = []
  2: list<i32> sources = []
  3: list<i32> targets = []
  /** One for each link, or none. */
  4: list<string> anchors = []
}

struct LinkReport {
  /** Links that were not there before. */
  1: required i32 added
  /** The reason for each link refused, by its index. */
  2: map<i32, string> refused = {}
  /** The import's step in the history, once it has changed something. */
  3: optional i32 step
  /** In a preview, a number for each new link, which is the same in whatever batch it comes. */
  4: list<i64> fingerprints = []
}

struct CrawlRequest {
  /**
   * The settings that differ from the corpus's, or when resuming, from the iteration's. With
   * `entities` and no others to take up, these and `recrawl` hold for those entities alone.
   */
  1: required model.Settings settings
  /** The entities to crawl. Absent: the IN entities not yet crawled, and `also`. */
  2: optional list<i32> entities
  /** Entities to take up if they are new, or these limits go further than their last ones. */
  3: list<i32> also = []
  /** Add the entities that earlier iterations revealed. */
  4: bool revealed = false
  /** Fetch stored pages again. With no entities named, all IN entities are taken up. */
  5: bool recrawl = false
  /** Iterations to run in a row. Absent: one, or when resuming, as was first asked. */
  6: optional i32 iterations
  /** Fetch only the home pages of `entities`, which still count as not crawled. */
  7: bool peek = false
  /** False, with `entities`: the rest of a paused iteration stays paused. */
  8: bool resume = true
}

/** Two entities that may be one actor. */
struct Suggestion {
  1: required model.EntityRef entity
  2: required model.EntityRef into
  /** One of: redirect, alias, suffix, mobile, account. */
  3: required string kind
  4: required string reason
}

/** What decides, beside a corpus's own rules, which entity a URL calls for. */
struct RulesVersion {
  /** The version of the shipped rules that the corpus pins, and the newest that Vortex has. */
  1: required i32 version
  2: required i32 newest
  /** The release of the package `publicsuffixlist` that is installed. No corpus pins it. */
  3: required string suffix_list
}

/** What an update of the shipped rules does to an entity on which somebody has decided. */
struct EntityNote {
  /**
   * - `merged`: it takes in `other`, an untouched entity of the same account.
   * - `conflict`: it is the same account as `other`, which gets the pages. Both stay.
   * - `moved`: its prefix, which was a whole platform, becomes the account of its start pages.
   * - `split`: it leaves `other` with a start page, and a copy of the status and the tags.
   * - `start_page`: one of its start pages passes to `other`.
   * - `emptied`: it is left with no page.
   * - `erased`: it holds pages of an account that was erased under another address.
   */
  1: required string kind
  2: required model.EntityRef entity
  3: optional model.EntityRef other
  /** The same, as a sentence. */
  4: required string text
}

/** A stored address that the newer rules read otherwise, and how many one rule changes so. */
struct RuleExample {
  1: required string url
  2: required string read_as
  3: required string rule
  4: required i32 pages
}

struct RuleUpdate {
  1: required model.Change change
  2: list<EntityNote> notes = []
  /** For the twenty rules that change the most pages. */
  3: list<RuleExample> examples = []
}

struct WorkerInfo {
  1: required string name
  /** Batches that it holds. */
  2: required i32 batches
  /** Fetches that it has reported to this Core. */
  3: i64 pages = 0
  /** Fetches a second, over the last ten seconds. */
  4: double rate = 0.0
  /** It works through the broker. */
  5: bool remote = false
  /** The proxies that the worker's environment names, with no user or password. */
  6: string proxy_variables = ""
}

service Core extends store.Store {
  // ------------------------------------------------------------ URLs

  /** One reply for each input. Changes nothing. */
  list<Lookup> lookup(1: string corpus, 2: list<string> urls)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** A URL as a prefix that an entity may own. Refused on a public suffix. */
  model.Prefix readPrefix(1: string corpus, 2: string url, 3: bool page = false)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** `readPrefix` for many. Refused whole if one is. */
  list<model.Prefix> readPrefixes(1: string corpus, 2: list<string> urls, 3: bool page = false)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Make each URL a start page of its entity, as one step. A bad seed does not stop the rest. */
  SeedReport addSeeds(1: string corpus, 2: list<Seed> seeds, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The same, and quicker for a long list. */
  SeedReportColumns addSeedColumns(1: string corpus, 2: SeedColumns seeds, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Add links as one curation step. Refused whole if one is invalid. */
  model.Change addLinks(1: string corpus, 2: list<TypedLink> links, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Add links in bulk, as a crawl would: outside the history. `anchors` may be empty. */
  LinkReport importLinks(1: string corpus, 2: list<string> sources, 3: list<string> targets, 4: list<string> anchors)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * The same, in the history. All the batches with the same `file`, which may be any text that no
   * other import has used, make one step. Each batch is a write, with an id of its own.
   */
  LinkReport importLinkBatch(1: string corpus, 2: NumberedLinks links, 3: string file, 4: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * Create a network's new entities, and put its edges in the current wave, as one step. An edge
   * replaces what earlier networks of that wave have between the same two entities.
   */
  networks.NetworkImported importNetwork(1: string corpus, 2: networks.NetworkImport network, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  // ------------------------------------------------------------ Curation

  /** The rules in force, shipped ones included. */
  list<model.Rule> listRules(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Set a rule on a URL, or on `*`, and apply it to the pages already stored. */
  model.Change addRule(1: string corpus, 2: string prefix, 3: string kind, 4: list<string> arguments, 5: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * Remove the rules of one kind on a prefix, or with "", all of them. Their entities stay, but with
   * `untouched`, only those on which somebody has decided something. With `argument`, only the
   * rule that has it as its first is removed.
   */
  model.Change removeRule(1: string corpus, 2: string prefix, 3: string kind, 4: model.Intent intent, 5: bool untouched = false, 6: string argument = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  RulesVersion getRulesVersion(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Pin the newest shipped rules, and apply them to the pages already stored, as one step. */
  RuleUpdate updateRules(1: string corpus, 2: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * Reverse the latest edit that is not yet undone, and return it. Refused if `step` is another's
   * number. It passes over undos, link imports and erasures. `author` signs the undo.
   */
  model.Step undo(1: string corpus, 2: i32 step = 0, 3: string author = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * Reverse any step that no later one builds on, as a new step. Otherwise it is refused with the
   * code `built_upon`. To revert an undo is to redo.
   */
  model.Change revert(1: string corpus, 2: i32 step, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Put an undone step in force again, as a new step. With 0, the one that was undone last. */
  model.Change redoStep(1: string corpus, 2: i32 step, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * Remove a person from every wave and every file of the data folder, and keep any crawl or import
   * from storing them again. It cannot be undone. Of `intent`, the summary is not read.
   */
  evidence.Erasure erase(1: string corpus, 2: evidence.ErasureRequest request, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** Pairs of entities that may be one actor, the most cited first. */
  list<Suggestion> suggestMerges(1: string corpus, 2: i32 limit = 200)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  // ------------------------------------------------------------ Documents that were not just fetched

  /**
   * Read and store some records of a file, in one transaction. Of all that a wave is given for one
   * page, it keeps the latest that was read, so repeats change nothing. Refused during a crawl, and
   * unless `wave` is the current one. Call `finishImport` after the last. `files` has the SHA-256
   * of every file of this import, so that it goes on with an unfinished one of the same files.
   */
  list<records.RecordResult> importRecords(1: string corpus, 2: string wave, 3: crawl.SourceFile file, 4: list<records.Record> records, 5: list<string> files)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Derive text and links again from one slice of a wave's stored documents, in one transaction. */
  records.RereadSlice rereadDocuments(1: string corpus, 2: records.DocumentQuery query, 3: string wave)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  // ------------------------------------------------------------ Crawling

  /** Start an iteration, or join and resume the unfinished one. False: nothing to crawl. */
  bool startCrawl(1: string corpus, 2: CrawlRequest request)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** What `startCrawl` would do. It is done and rolled back, so it is refused in the same cases. */
  crawl.CrawlPreview previewCrawl(1: string corpus, 2: CrawlRequest request)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** Stop fetching, and keep the queue. */
  void pauseCrawl(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Go on with a paused iteration. */
  void resumeCrawl(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Stop fetching, and drop the queue. What was fetched stays. */
  void cancelCrawl(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Have home pages read, ahead of those that wait already. It returns their entities at once. */
  list<i32> startPeeks(1: string corpus, 2: peeks.PeekRequest request)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** If any wait, it also takes up the reading that an earlier Core left unfinished. */
  peeks.PeekProgress getPeekProgress(1: string corpus, 2: list<i32> entities)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The workers that Core has heard from lately. One that dies is listed until its silence is over. */
  list<WorkerInfo> listWorkers()
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Counters since Core started, and the state of its broker. */
  cluster.Activity getActivity()
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * Publish batches to a broker, for as long as a program holds the data folder's group `broker`.
   * Core keeps this in memory alone, so that program repeats the call.
   * Unavailable while the broker cannot be used; Core goes on trying.
   */
  void useBroker(1: cluster.BrokerAccess access)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  // ------------------------------------------------------------ For workers

  /**
   * Waits up to a second for work. A worker silent for ten seconds loses its batches.
   * While no crawl is running, it waits up to five seconds, and returns no batch: it returns as
   * soon as a crawl starts, and the worker asks again.
   */
  crawl.Lease lease(1: crawl.LeaseRequest request)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Returns once the results are stored. Those of batches no longer leased are dropped. */
  void report(1: list<crawl.BatchResult> results)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)
}
