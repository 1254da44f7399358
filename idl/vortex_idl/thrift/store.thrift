// The calls that JacomyTree answers and Core passes on unchanged.
//
// `corpus` is a corpus's name or its slug (see CorpusInfo). A name has 1 to 200 characters, is
// not blank, and holds no control character. A corpus that does not exist reads as empty, and is
// created by the first write.
//
// A call that takes an Intent is one curation step: whole or not at all, durable once answered,
// logged, and reversed by Core's `undo`. waves.thrift explains the argument `wave`.

include "errors.thrift"
include "model.thrift"
include "access.thrift"
include "coding.thrift"
include "crawl.thrift"
include "evidence.thrift"
include "records.thrift"
include "networks.thrift"
include "peeks.thrift"
include "provenance.thrift"
include "review.thrift"
include "search.thrift"
include "terms.thrift"
include "waves.thrift"
include "work.thrift"

service Store {
  // ------------------------------------------------------------ Corpora

  list<model.CorpusInfo> listCorpora()
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Refused if the name is taken. */
  void createCorpus(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Refused while it is being crawled. */
  void renameCorpus(1: string corpus, 2: string name)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** A running iteration is paused in the copy. */
  void copyCorpus(1: string corpus, 2: string name)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** For good. Refused while it is being crawled. */
  void deleteCorpus(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Leave nothing but the name and the bans of erasures. Refused while it is being crawled. */
  void emptyCorpus(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Write one consistent file at an absolute path on the server, while work goes on. */
  void backupCorpus(1: string corpus, 2: string path)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Verify a backup, then make it this corpus. Refused if that exists, unless `replace`. */
  void restoreCorpus(1: string corpus, 2: string path, 3: bool replace = false)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * A corpus in an older format is upgraded by the first call that opens it, and calls wait for
   * that. This one starts the upgrade if need be, and answers at once with its progress, or with
   * that of a backup that is being restored under this name. Unavailable if the upgrade has failed.
   */
  evidence.UpgradeState upgradeCorpus(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * How the call with this ticket stands, or what it waits for. It answers at once. With `decision`,
   * a step that the call waits for is asked to give way.
   */
  work.Work watchWork(1: string corpus, 2: i32 ticket, 3: bool decision = false)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** True if the call with this ticket has changed nothing, and now never will. */
  bool cancelWork(1: i32 ticket)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Recount everything from the file. One line for each fault; none when all is well. */
  list<string> checkCorpus(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  crawl.Status getStatus(1: string corpus, 2: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** With every field set. */
  model.Settings getSettings(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Change the fields that are set. */
  model.Change setSettings(1: string corpus, 2: model.Settings settings, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  // ------------------------------------------------------------ Entities

  /** The entity with the longest prefix of a key. Not found when only the root matches. */
  model.Entity lookupWebEntity(1: string corpus, 2: model.Key key, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** The batch form: one reply for each key. */
  list<model.Ownership> lookupWebEntities(1: string corpus, 2: list<model.Key> keys, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  model.Entity getWebEntity(1: string corpus, 2: i32 id, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** Rest of the world is listed when it holds pages. */
  model.EntityList listWebEntities(1: string corpus, 2: model.EntityQuery query, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  model.Family getFamily(1: string corpus, 2: i32 id)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** An IN entity with exactly these prefixes. Refused if one has an owner. */
  model.Change createWebEntity(1: string corpus, 2: list<model.Prefix> prefixes, 3: string name, 4: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Any number of creations and changes, in order, as one step. */
  model.Change editWebEntities(1: string corpus, 2: list<model.EntityEdit> edits, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** Every id under which a file brought an entity, oldest first. */
  list<networks.SourceId> listSourceIds(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The imports of networks into a wave, oldest first. */
  list<networks.ImportedNetwork> listNetworks(1: string corpus, 2: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** `into` gains the others' prefixes, start pages and tags, and keeps its name and status. */
  model.Change mergeWebEntities(1: string corpus, 2: list<i32> ids, 3: i32 into, 4: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** Merge as a suggestion says. An entity that was merged since is replaced by its heir. */
  model.Change acceptMerge(1: string corpus, 2: i32 entity, 3: i32 into, 4: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** Never suggest again that these two entities, or their heirs, be merged. */
  model.Change dismissMerge(1: string corpus, 2: i32 entity, 3: i32 other, 4: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** Their pages pass to the entities above, and no rule makes these entities again. */
  model.Change deleteWebEntities(1: string corpus, 2: list<i32> ids, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  // ------------------------------------------------------------ The review

  /** Without `fresh`, the estimate is that of the last order that was finished. */
  review.Review getReview(1: string corpus, 2: bool fresh = true, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * Set OUT the waiting entities that pass the filter and whose `likely`, in a fresh order, is below
   * the threshold. Refused while the order is not learned.
   */
  model.Change putOutBelow(1: string corpus, 2: double threshold, 3: model.EntityFilter filter, 4: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** The user's own entries, then the shipped ones. */
  list<review.StopEntry> listStopEntries(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** It also puts out the DISCOVERED entities that the new entries cover. */
  model.Change addStopEntries(1: string corpus, 2: list<review.StopEntry> entries, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The entities that were OUT because of these entries alone become DISCOVERED. */
  model.Change removeStopEntries(1: string corpus, 2: list<model.Key> keys, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  // ------------------------------------------------------------ Tags

  list<model.Category> listCategories(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Create a category or change its kind. One that is first met in an edit is `multi`. */
  model.Change setCategory(1: string corpus, 2: string name, 3: string kind, 4: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** With `kind`, it changes that too, in the same step. */
  model.Change renameCategory(1: string corpus, 2: string name, 3: string new_name, 4: model.Intent intent, 5: string kind = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  model.Change deleteCategory(1: string corpus, 2: string name, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Rename a value on every entity. If the new value exists, the two are merged. */
  model.Change renameTag(1: string corpus, 2: string category, 3: string value, 4: string new_value, 5: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * `setCategory` with a codebook, in one step. No value removes the codebook. Refused while an
   * entity has a tag outside it, as is any later step that would give one.
   */
  model.Change setCodebook(1: string corpus, 2: string name, 3: string kind, 4: list<model.CodebookValue> values, 5: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Empty if the category has none. */
  list<model.CodebookValue> getCodebook(1: string corpus, 2: string category)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  // ------------------------------------------------------------ Coding
  // `category` is one of the kind `single`, or coding.STATUS_CATEGORY.

  /** Oldest first. */
  list<coding.Round> listRounds(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Draw a sample for some coders. A category has one open round at most. */
  model.Change startRound(1: string corpus, 2: coding.RoundRequest request, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  model.Change closeRound(1: string corpus, 2: string category, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The ids of the entities of the open round, in the order of the draw. */
  list<i32> getSample(1: string corpus, 2: string category)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** The entities of the open round that a coder has yet to code or, with `done`, has coded. */
  coding.CodingQueue getCodingQueue(1: string corpus, 2: string category, 3: string coder, 4: i32 limit = 100, 5: bool done = false)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Give, replace or take back codes. While a round is open, only its coders' on its sample. */
  model.Change setCodes(1: string corpus, 2: list<coding.Code> codes, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** `setCodes`, rolled back. It goes on past a code that is refused. */
  coding.CodeTrial tryCodes(1: string corpus, 2: list<coding.Code> codes)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Oldest first. */
  coding.CodeList listCodes(1: string corpus, 2: coding.CodeQuery query)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * Of the codes given while that round was open; for 0, before any round. With -1, of the latest
   * round that has codes, and those given since it closed.
   */
  coding.Agreement getAgreement(1: string corpus, 2: string category, 3: string level = "nominal", 4: i32 round = -1)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Write the agreed tag or status, and mark the entities as reconciled. "" takes a tag away. */
  model.Change reconcile(1: string corpus, 2: list<i32> ids, 3: string category, 4: string value, 5: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** `reconcile` the entities that `Agreement.unanimous` counts, each to its coders' value. */
  model.Change reconcileUnanimous(1: string corpus, 2: string category, 3: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  // ------------------------------------------------------------ Pages and links

  /** Aliases are left out. */
  model.PageList listPages(1: string corpus, 2: model.PageQuery query, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** The children of a key in the URL tree, in key order, 200 at a time. */
  model.BranchList listBranches(1: string corpus, 2: model.Key key, 3: string cursor = "", 4: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  model.LinkList listURLLinks(1: string corpus, 2: model.LinkQuery query, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** Remove the links from one page to others. A recrawl may find them again. */
  model.Change removeURLLinks(1: string corpus, 2: model.Key source, 3: list<model.Key> targets, 4: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  model.EntityLinkList listWELinks(1: string corpus, 2: model.EntityLinkQuery query, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** Keep all links from one entity to another out of every graph and degree, until restored. */
  model.Change removeWELink(1: string corpus, 2: i32 source, 3: i32 target, 4: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  model.Change restoreWELink(1: string corpus, 2: i32 source, 3: i32 target, 4: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** The entity graph. By default a weight is the number of page links; loops are left out. */
  model.GraphSlice getWEGraph(1: string corpus, 2: model.GraphQuery query, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** The graph of `getWEGraph` in columns, which are far quicker to send than a struct for each node. */
  model.GraphSlice getWEColumns(1: string corpus, 2: model.GraphQuery query, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /**
   * The links between the pages of the entities that pass the filter, by source, as they stood at
   * the first call. It has them all, whatever the settings count, unless `links` names places.
   */
  model.GraphSlice getLinkTable(1: string corpus, 2: model.GraphQuery query, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** The page, folder or stem graph, among the pages of the entities that pass the filter. */
  model.GraphSlice getURLGraph(1: string corpus, 2: model.GraphQuery query, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  // ------------------------------------------------------------ Search

  /** The pages whose title or text match, best first. Refused if that takes over 10 seconds. */
  search.HitList searchPages(1: string corpus, 2: search.HitQuery query, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** The same pages, counted by entity and by tag. */
  search.Shares searchWebEntities(1: string corpus, 2: search.Search query, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** The hits of a search, counted by date of publication and by the values of a category. */
  search.Timeline searchTimeline(1: string corpus, 2: search.TimelineQuery query, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** It answers within about half a second. If that is too soon, the answer has a `job`. */
  terms.Terms listTerms(1: string corpus, 2: terms.TermQuery query, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  // ------------------------------------------------------------ Waves
  // These are not curation steps. Starting, using and deleting a wave are refused while a crawl is
  // running or paused.

  /** Oldest first. */
  list<waves.Wave> listWaves(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /**
   * An empty wave, which becomes the current one. Refused if the name is taken.
   * With a `date`, as a user typed it, its crawls read from `archive`, or else from the setting's.
   */
  void startWave(1: string corpus, 2: string name, 3: string date = "", 4: string archive = "", 5: i32 window = 365)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Make it the current wave. */
  void useWave(1: string corpus, 2: string name)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  void renameWave(1: string corpus, 2: string name, 3: string new_name)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** For good. If it was current, the newest of the others becomes so. The only one is refused. */
  void deleteWave(1: string corpus, 2: string name)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Each entity link that is in either wave. */
  waves.LinkDiff diffWELinks(1: string corpus, 2: waves.DiffQuery query)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /**
   * For each wave, the places of the edges that it lacks, and that a diff with the nearest wave on
   * either side that has them would call unknown.
   */
  list<list<i32>> findUnknownLinks(1: string corpus, 2: waves.Sightings sightings)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  waves.VerdictChangeList diffVerdicts(1: string corpus, 2: waves.DiffQuery query)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /** By address. */
  waves.TextChangeList diffTexts(1: string corpus, 2: waves.DiffQuery query)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  // ------------------------------------------------------------ Stored pages

  /** For an alias, the page that it stands for. Refused if the corpus does not know the page. */
  evidence.Capture getCapture(1: string corpus, 2: model.Key key, 3: bool with_document = false, 4: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** A wave's stored documents, still compressed, in the order of their pages' ids. */
  records.DocumentList listDocuments(1: string corpus, 2: records.DocumentQuery query, 3: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  /**
   * End what `importRecords` began in a wave, and give its entities their verdicts. `files` has the
   * SHA-256 of each file that was sent whole. An import of any other stays `cancelled`. Returns how
   * many entities the finished ones revealed.
   */
  i32 finishImport(1: string corpus, 2: string wave, 3: list<string> files)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** After an import or a rereading that was cut short: settle the places of the links that it stored. */
  void settlePlaces(1: string corpus, 2: string wave)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  evidence.DiskUse getDiskUse(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Remove, in every wave and for good, the documents that the settings no longer ask to keep. */
  evidence.Pruning pruneDocuments(1: string corpus, 2: bool preview = false)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  // ------------------------------------------------------------ Records

  /**
   * Newest first. With `entity` other than ROOT, only the steps that touched it, with only its
   * values. With `author`, only theirs. Undos, redos and link imports come only with `everything`.
   */
  model.StepList listSteps(1: string corpus, 2: i32 entity = 0, 3: i32 limit = 100, 4: string cursor = "", 5: string author = "", 6: bool everything = false)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Those of `ids` that a step later than `step` has touched. They need not exist any more. */
  list<i32> listEditedEntities(1: string corpus, 2: list<i32> ids, 3: i32 step)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  model.Step getStep(1: string corpus, 2: i32 step)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** All who have signed a step, by name. */
  list<string> listAuthors(1: string corpus)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Whether the write with this intent's author and id has been made. It changes nothing. */
  model.WriteState findWrite(1: string corpus, 2: model.Intent intent)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Oldest first. */
  list<crawl.Iteration> listIterations(1: string corpus, 2: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** By entity id. */
  crawl.VisitList listVisits(1: string corpus, 2: i32 iteration, 3: i32 limit = 1000, 4: string cursor = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  // ------------------------------------------------------------ Peeks

  /** Those of these entities that have a peek, in the order given. */
  list<peeks.Peek> listPeeks(1: string corpus, 2: list<i32> entities)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** Read no more of these entities' home pages. Those that were read stay. */
  void cancelPeeks(1: string corpus, 2: list<i32> entities)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  // ------------------------------------------------------------ Access

  /** It holds for the prefixes that the entity has now. It is no step, and leaves no history. */
  list<access.Access> setAccess(1: string corpus, 2: i32 entity, 3: access.AccessEdit edit)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  provenance.Provenance getProvenance(1: string corpus, 2: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)

  /** For each of the entity's prefixes that has any. */
  list<access.Access> listAccess(1: string corpus, 2: i32 entity)
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable, 3: errors.WebEntityNotFound missing)

  list<access.AccessUse> listAccessUses(1: string corpus, 2: string wave = "")
    throws (1: errors.Refused refused, 2: errors.Unavailable unavailable)
}
