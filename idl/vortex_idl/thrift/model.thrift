// A corpus: its URLs, entities, links, rules, settings and history.

/** A URL's path in the tree: `h:org|h:example|t:8080|p:blog|q:a=1|`. See docs/urls.md. */
typedef string Key

/** The id of Rest of the world, which owns all that no prefix owns. */
const i32 ROOT = 0

/** Whether an entity belongs to the subject. DISCOVERED: nobody has decided yet. */
typedef string EntityStatus (values = "STATUSES")
const list<EntityStatus> STATUSES = ["IN", "UNDECIDED", "OUT", "DISCOVERED"]

/** How the last crawl of an entity went. docs/crawling.md says when each is given. */
typedef string VerdictCode (values = "VERDICTS")
const list<VerdictCode> VERDICTS = [
  "complete", "capped", "moved", "blocked", "dead", "javascript", "private", "certificate",
  "stopped", "parked", "unreachable", "partial"
]

/** How a fetch ended. crawl.thrift lists the outcomes, with their meanings. */
typedef string Outcome (values = "crawl.OUTCOMES")

/** What to do about a verdict. docs/crawling.md says how each is followed. */
typedef string Remedy (values = "REMEDIES")
const list<Remedy> REMEDIES = [
  "retry", "raise_cap", "raise_max_bytes", "raise_timeout", "set_contact", "allow_private",
  "trust_certificate", "merge", "add_start_pages", "overrule", "ask_owner", "other_date",
  "render"
]

/** What was cut or rejected of a page that was read or of a visit, and what the number beside it counts. */
typedef string Omission (values = "OMISSIONS")
const map<Omission, string> OMISSIONS = {
  "links_cut": "pages whose links were cut at the limit",
  "invalid_links": "links that were rejected as invalid",
  "text_cut": "pages whose text was cut at the limit",
  "main_text_failed": "pages whose main text could not be extracted",
  "pdf_pages_cut": "pages at the end of a long PDF that were not read",
  "list_cut": "sitemaps and feeds whose list was cut at the limit",
  "list_failed": "sitemaps that a visit could not load",
  "short_links": "short links that a visit did not resolve",
  "not_rendered": "pages with a place for scripts to fill, which no browser read",
  "requests_failed": "scripts and data that rendered pages asked for, and did not get"
}

/** The category that holds free tags. */
const string FREE_TAGS = "tags"

/** The category that holds notes. It is a text field. */
const string NOTES = "notes"

// ---------------------------------------------------------------- URLs

/** A place in the tree that an entity can own. */
struct Prefix {
  1: required Key key
  /** False: it owns all below it. True: it owns that page and its queries alone. */
  2: bool page = false
  /** The same place as an address, for people. When empty, it is spelled from the key. */
  3: string url = ""
  /** It owns one host, and none of its subdomains. For a site that lives on a public suffix alone. */
  4: bool host = false
}

/** One URL, keyed. */
struct Address {
  1: required Key key
  /** What to fetch, as the site wrote it. */
  2: required string url
  /** It was typed with no scheme: if https fails, http is tried. */
  3: bool guessed = false
}

/** The entity that a creation rule would make for a URL. */
struct Proposal {
  1: required Prefix prefix
  2: required string name
  /** The rule, as `PREFIX KIND [ARGUMENT...]`. */
  3: required string rule
}

/** Many `Proposal`s, in lists of one length, which travel in a third of the time. */
struct ProposalColumns {
  /** These three are of the prefix. No rule proposes a host prefix. */
  1: list<Key> keys = []
  2: list<bool> pages = []
  3: list<string> urls = []
  4: list<string> names = []
  5: list<string> rules = []
}

/** Many URLs as Core has read them, in columns. Other structs refer to its rows by number. */
struct UrlTable {
  /** Distinct keys. */
  1: list<Key> keys = []
  2: list<string> urls = []
  /** For each row, an index into `proposals`, or -1 where the rules propose nothing. */
  3: list<i32> proposed = []
  4: list<Proposal> proposals = []
  /** Row to row: an exception makes the first another name for the second. */
  5: map<i32, i32> aliases = {}
  /** Rows that nobody named: they are here only as the targets of `aliases`. */
  6: list<i32> derived = []
  /** In the tables of a change of rules: all of the above, as in rpc/packed_tables.py. */
  7: optional binary packed
  /** If given, it takes the place of `proposals`. */
  8: optional ProposalColumns proposal_columns
}

/** A creation rule or an exception. */
struct Rule {
  /** Where it applies. The empty key is the whole web. */
  1: required Key key
  2: required string kind
  3: list<string> arguments = []
  /** The key as an address, or `*` for the whole web. */
  4: string prefix = ""
  /** A key holds one rule in each slot; all creation rules share one. */
  5: string slot = ""
  /** It comes with Vortex, and is not stored in the corpus. */
  6: bool shipped = false
  /** It only switches off the shipped rule in its slot. */
  7: bool disabled = false
}

// ---------------------------------------------------------------- Entities

struct EntityRef {
  1: required i32 id
  2: required string name
  3: required EntityStatus status
}

/** The pages of a visit that ended in one way. */
struct OutcomeCount {
  1: required Outcome outcome
  /** Set for `http_error`, unless the verdict is from a release that did not tell them apart. */
  2: optional i32 http_status
  3: required i32 pages
}

/** How the last crawl of an entity went. */
struct Verdict {
  1: required VerdictCode code
  /** One line, with the next step. */
  2: required string message
  /** Where the start page now leads. Set when `code` is `moved`. */
  3: optional string moved_to
  /** The pages tried, the commonest outcome first. The hops of a redirect are not among them. */
  4: list<OutcomeCount> counts = []
  /** The commonest way in which pages failed. */
  5: optional OutcomeCount cause
  /** Absent when there is nothing to do. */
  6: optional Remedy remedy
  /** Pages that failed for a cause that may pass. A later crawl tries them again. */
  7: i32 to_retry = 0
  /** Summed over its pages and sitemaps. */
  8: map<Omission, i32> omitted = {}
  /** Pages left out as traps. */
  9: i32 traps = 0
  /** The page cap, if it left pages out. */
  10: optional i32 capped_at
  /** An earlier release gave `code`, and today's rules give this. Counts and filters go by it. */
  11: optional VerdictCode counts_as
  /** The depth that the visit was to reach, and its cap. */
  12: i32 depth = 0
  30: i32 max_pages = 0
}

/** An actor on the web: a set of prefixes. */
struct Entity {
  1: required i32 id
  2: required string name
  3: required EntityStatus status
  4: list<Prefix> prefixes = []
  5: string home_page = ""
  /** Those that users chose; or else its five most cited pages and its home page. */
  6: list<string> start_pages = []
  /** Category to values, free tags and text fields included. */
  7: map<string, list<string>> tags = {}
  /** Pages known, and those of them that were read. An alias does not count. */
  8: i32 pages = 0
  9: i32 crawled_pages = 0
  /** IN and UNDECIDED entities that link to it. */
  10: i32 cited = 0
  /** Entities that link to it, and that it links to, OUT ones aside. */
  11: i32 indegree = 0
  12: i32 outdegree = 0
  /** On the whole unweighted entity graph. 0: not ranked yet. See `exact_ranks` of EntityQuery. */
  13: double pagerank = 0.0
  14: i64 created_at = 0
  15: i64 modified_at = 0
  /** The iteration and the page that revealed it. Absent unless a link did. */
  16: optional i32 found_in_iteration
  17: optional string found_on
  /** The creation rule that made it. Absent when a user did. */
  18: optional string rule
  /** Its own crawl limits, which beat those of any crawl. */
  19: optional i32 depth
  20: optional i32 max_pages
  /** The last iteration that took it up. Absent when none has. */
  21: optional i32 iteration
  /** Absent until that iteration has finished with it. */
  22: optional Verdict verdict
  /** Users chose `start_pages`. */
  23: bool start_pages_chosen = false
  /** How near it is to the corpus's keywords, from 0 to 1. Absent without any, and in a graph. */
  24: optional double topic
  /** The chance that users will set it IN. Set only while it waits, and if the query asks. */
  62: optional double likely
  /** Short reasons for `likely`, the weightiest first. */
  63: list<string> why = []
  /** It stands at its place in the order `likely` because it was drawn at random. */
  64: bool drawn = false
  /** Its own value of the setting `render`, which beats that of any crawl. */
  54: optional string render
  /** Its id in the last file that it was imported from, such as Hyphe's. */
  66: optional string source_id
}

/** Which entities. All the conditions that are set must hold. */
struct EntityFilter {
  1: optional list<string> statuses
  2: optional list<i32> ids
  /** For each category, the entity has one of these values at least. */
  3: map<string, list<string>> tags = {}
  /** It has no value in this category; with "", in any. */
  4: optional string untagged
  /** Its name or one of its prefixes holds this text, whatever the letter case and accents. */
  5: optional string text
  /** It has, or has not, a page that was read. */
  6: optional bool crawled
  /** An ego network: entities within `radius` links of this one, in either direction. */
  7: optional i32 around
  8: i32 radius = 1
  /** Its verdict has one of these codes. `none` stands for no verdict. */
  9: optional list<string> verdicts
  /** For each category, the entity has every one of these values. */
  10: map<string, list<string>> and_tags = {}
  /**
   * The key of `text`, if that is an address. The entity with this very prefix then passes too. So
   * does the key's owner, when no entity holds the text.
   */
  11: optional Key text_key
  /** Its `cited` is this much or more. */
  62: optional i32 min_cited
}

struct EntityQuery {
  1: required EntityFilter filter
  /** One of: id, name, status, pages, crawled_pages, cited, indegree, outdegree, pagerank, topic, likely. */
  2: string order = "id"
  3: bool descending = false
  /** At most 10,000. */
  4: i32 limit = 1000
  5: string cursor = ""
  /**
   * False: take the last learned order that was finished and, on a large corpus, the last PageRank
   * and topic scores. All are refreshed meanwhile. If there are none yet, only the orders `pagerank`
   * and `topic` wait for them.
   */
  6: bool exact_ranks = true
  /** False: give only the start pages that users chose. The others take a search of all pages. */
  7: bool implied_start_pages = true
  8: bool with_members = false
  /** Which links the degrees, PageRank and `around` count. As in GraphQuery. */
  30: string links = ""
  /** Only waiting entities whose `likely` is below this. */
  62: optional double likely_below
  /** Set `likely` and `why` in any order. The order `likely` and `likely_below` imply it. */
  63: bool with_likely = false
}

/** What stands behind `likely`. */
struct Ranking {
  /** False: it has fallen back on the seeds, the keywords and `cited`. */
  1: required bool learned
  /** One sentence that says what the order rests on. */
  2: required string message
  /** False: the corpus has changed since, and a new order is on its way. */
  3: bool fresh = true
  /** False: there is no model at all, as the first is still being trained, or training has failed. */
  4: bool trained = true
}

struct EntityList {
  1: required list<Entity> entities
  /** How many pass the filter. */
  2: required i32 total
  3: optional string cursor
  /** With `with_members`, all that pass the filter. Entity N is bit N % 8 of byte N / 8, lowest first. */
  4: optional binary members
  /** Set when the entities have `likely`. */
  62: optional Ranking ranking
}

/** Who owns a key, and through which prefix. Both are absent for Rest of the world. */
struct Ownership {
  1: optional EntityRef entity
  2: optional Prefix prefix
  /** The stored page, if any, with aliases followed. */
  3: optional i32 page_id
  /** Set when the key is a stored alias: `entity` then owns this address. */
  4: optional Address alias_of
  /** The key ends in a route, and some route of that page is stored. */
  54: bool has_routes = false
}

/** Nesting by prefix: the entities just above and just below one. */
struct Family {
  1: required list<EntityRef> parents
  2: required list<EntityRef> children
}

/** Changes to some entities, or to a new one. What is absent stays as it is. */
struct EntityEdit {
  /** Absent: create one entity, which needs `add_prefixes`. */
  1: optional list<i32> ids
  2: optional string name
  3: optional string status
  4: optional string home_page
  5: list<Prefix> add_prefixes = []
  /** Take added prefixes from their owners. An entity left with none is merged into this one. */
  6: bool move = false
  7: list<Prefix> remove_prefixes = []
  8: list<Address> add_start_pages = []
  9: list<Key> remove_start_pages = []
  /** Replace these categories' values; an empty list clears one. */
  10: map<string, list<string>> set_tags = {}
  /** Add values. In a single-valued category or a text field, the value is replaced. */
  11: map<string, list<string>> add_tags = {}
  12: map<string, list<string>> remove_tags = {}
  /** Drop its own crawl limits, before the two below apply. */
  13: bool reset_limits = false
  14: optional i32 depth
  15: optional i32 max_pages
  /** The kinds of categories that this edit is the first to use. Others are `multi`. */
  16: map<string, string> kinds = {}
  /** In a text field, `add_tags` adds a paragraph to the text, and `remove_tags` takes one out. */
  17: bool append = false
  /** Its own value of the setting `render`. "" drops it. */
  54: optional string render
  /** Its id in the file that it comes from, and its name there. A network finds it by these. */
  66: optional string source_id
  67: string source_name = ""
}

struct CodebookValue {
  1: required string value
  2: string definition = ""
}

struct Category {
  1: required string name
  /** `multi` (a set of values), `single` (one value) or `text` (free text). */
  2: string kind = "multi"
  /** How many entities have each value. Empty for a text field. */
  3: map<string, i32> values = {}
  /** If it has any: the only values that it takes, in their order. */
  4: list<CodebookValue> codebook = []
  /** The values of the keys 1 to 9: the codebook's first, or else the commonest, oldest first. */
  5: list<string> keyed = []
}

// ---------------------------------------------------------------- Pages and links

/** How a page was read. */
typedef string Via (values = "VIAS")
const list<Via> VIAS = ["live", "browser", "archive", "warc", "import"]

/**
 * Where a link comes from:
 * - `manual`: a user added it. It counts in every wave.
 * - `crawl`: it came with a capture, and goes with it.
 * - `import`: it came from a file, into one wave.
 * A link that has several origins shows the first of these.
 */
typedef string LinkOrigin (values = "LINK_ORIGINS")
const list<LinkOrigin> LINK_ORIGINS = ["manual", "crawl", "import"]

/**
 * Where a link lies in its page:
 * - `content`: in the page's own text. A redirect is all that its page says, so it is that too.
 * - `menu`: in a header, navigation, sidebar, blogroll or footer.
 * - `comment`: in a reader's comment.
 * - `share`: a button that sends the page to a platform.
 * - `unknown`: it was imported, or was stored before places were.
 * A link that lies in several places has the first of these. A manual link is always `unknown`.
 */
typedef string LinkPlace (values = "LINK_PLACES")
const list<LinkPlace> LINK_PLACES = ["content", "menu", "comment", "share", "unknown"]

/** An edge weighs its page links, the distinct pages that they lead to, or 1. */
typedef string LinkWeight (values = "LINK_WEIGHTS")
const list<LinkWeight> LINK_WEIGHTS = ["links", "targets", "one"]

/** What the edges of an answer count. */
struct Counted {
  /** `all`, or places between commas. Links of unknown place count whatever this says. */
  1: string links = "all"
  2: LinkWeight weight = "links"
  /** Unless `links` is `all`: how many page links of unknown place are behind the edges. */
  3: i64 unknown = 0
  /** How many of the edges came from an imported network. They keep their weight, except with `one`. */
  66: i64 imported = 0
}

/** A page in one wave. `outcome` and `fetched_at` are of the last attempt, which may have failed. */
struct Page {
  1: required i32 id
  2: required Key key
  3: required string url
  4: required i32 entity_id
  5: Outcome outcome = "not_fetched"
  6: optional i32 http_status
  7: optional string title
  8: optional string language
  9: optional i64 fetched_at
  /** More on the outcome, for people. */
  10: optional string detail
  /** Distinct pages that link to it. */
  11: i32 indegree = 0
  /** 0: not ranked yet. See `exact_ranks` of EntityQuery. */
  12: double pagerank = 0.0
  /** Its visible text. Present only when asked for, and stored. */
  13: optional string text
  /** When and how its capture was made. Absent if it has none: it was never read, or is gone. */
  14: optional i64 captured_at
  15: optional Via via
  /** Of the document, in hexadecimal. Absent when none is kept. */
  16: optional string sha256
  /** What was cut or rejected of its capture. */
  17: map<Omission, i32> omitted = {}
  /** The page without menus, banners, teasers and comments. Present only when `text` is, and it has one. */
  50: optional string main_text
  /** The date of publication, as `YYYY-MM-DD`. */
  51: optional string published
  /** These two are as the page states them. */
  52: optional string author
  53: optional string description
  /** Told from the text, whatever `language` the page declares. */
  54: optional string detected_language
  /** The URL of the page in this wave whose main text it repeats, exactly or nearly. */
  55: optional string duplicate_of
  /** What looked for its main text and its date, with the versions. Absent if nothing did. */
  56: optional string extractor
  /** And what looked for its language. */
  57: optional string language_detector
}

struct PageQuery {
  /** Pages of these entities. */
  1: required EntityFilter filter
  /** Only pages at or below this key. */
  2: optional Key under
  3: optional list<string> outcomes
  /** `id`, or from the highest down: `indegree`, `pagerank`. */
  4: string order = "id"
  /** At most 10,000; with text, at most 200. */
  5: i32 limit = 1000
  6: string cursor = ""
  7: bool with_text = false
  /** As in EntityQuery. */
  8: bool exact_ranks = true
  /** Only the page with this key; for an alias, the page that it stands for. */
  9: optional Key key
}

struct PageList {
  1: required list<Page> pages
  2: required i32 total
  3: optional string cursor
}

/** One child of a place in the URL tree. */
struct Branch {
  1: required Prefix prefix
  /** Its last token, for people: `blog.`, `/2012`, `?id=3`. */
  2: required string label
  /** Pages at or below it, whoever owns them. */
  3: required i32 pages
  4: required bool has_children
  5: required EntityRef owner
  /** It is itself one of its owner's prefixes. */
  6: required bool is_prefix
}

struct BranchList {
  1: required list<Branch> branches
  2: optional string cursor
}

/** One page's outgoing links, as rows of a UrlTable. The lists run in parallel. */
struct Outlinks {
  1: required i32 source
  2: list<i32> targets = []
  /** Anchor texts. Empty when no link has any. */
  3: list<string> anchors = []
  /** Empty when no link is nofollow. */
  4: list<bool> nofollow = []
  /** Empty when all are `unknown`. */
  5: list<LinkPlace> places = []
  /** The sentence around each link, or "". Empty when none has one. Kept for `content` alone. */
  6: list<string> sentences = []
  /**
   * Where the page alone leaves a place in doubt, a checksum of the link and the words around it;
   * otherwise 0. A `content` link becomes `menu` if many pages of its site have the same one.
   */
  20: list<i32> fingerprints = []
}

/** A link between two pages: the evidence for an edge. */
struct Link {
  1: required string source
  2: required string target
  3: required i32 source_entity
  4: required i32 target_entity
  5: required string anchor
  6: required bool nofollow
  /** When it was first seen. */
  7: required i64 date
  8: LinkOrigin origin = "crawl"
  /** The date of the capture of `source` that holds it. Absent when none does. */
  9: optional i64 captured_at
  10: LinkPlace place = "unknown"
  /** The sentence around a link in the content. "" if it has none, or the page's text is not kept. */
  11: string sentence = ""
}

/** Which links. All the conditions that are set must hold. */
struct LinkQuery {
  1: optional i32 source_entity
  2: optional i32 target_entity
  3: optional Key source_key
  4: optional Key target_key
  /** Leave out links inside one entity. */
  5: bool external = false
  /** At most 10,000. */
  6: i32 limit = 1000
  7: string cursor = ""
  /** As in GraphQuery. With "", these are the links that the weight of an edge counts. */
  8: string links = "all"
}

struct LinkList {
  1: required list<Link> links
  2: required i64 total
  3: optional string cursor
}

struct EntityLink {
  1: required EntityRef source
  2: required EntityRef target
  /** Distinct page links from the one to the other, unless the query weighs otherwise. */
  3: required i32 weight
  /** The weight that an imported network gives it. No page links are behind that part. */
  66: i32 imported = 0
}

/** Which entity links. They come heaviest first. */
struct EntityLinkQuery {
  1: optional i32 source
  2: optional i32 target
  /** List the links that users removed, in place of the others. */
  3: bool removed = false
  /** At most 10,000. */
  4: i32 limit = 1000
  5: string cursor = ""
  /** As in GraphQuery. */
  6: string links = ""
  7: string weight = "links"
}

struct EntityLinkList {
  1: required list<EntityLink> links
  2: required i32 total
  3: optional string cursor
  4: optional Counted counted
}

// ---------------------------------------------------------------- Graphs

struct GraphQuery {
  1: required EntityFilter filter
  /** Count the entities filtered out as Rest of the world. Entity graph only. */
  2: bool fold_rest = false
  /** `page`, `folder` or `stem`. URL graph only. */
  3: string level = "page"
  4: string cursor = ""
  /** As in EntityQuery. */
  5: bool exact_ranks = true
  /** False: the edges alone, with `node_count` still set. Entity graph only. */
  6: bool with_nodes = true
  /**
   * Which links count, for the edges and for the nodes' figures: `all`, or places between commas.
   * "" stands for the setting `count_links`. Not for the URL graph.
   */
  7: string links = ""
  /** One of LINK_WEIGHTS. Entity graph only. */
  8: string weight = "links"
  /** False leaves out the start pages, or the edges, with their time. For `getWEColumns` only. */
  80: bool with_start_pages = true
  81: bool with_edges = true
  /**
   * For `getWEColumns` only. True is quicker, as a block of records may then hold no more than the
   * prefixes, the tags, and the fields `id`, `name`, `status` and `home_page`.
   */
  82: bool brief = false
}

/**
 * A part of an entity graph. The first has `id`, the next ones edges, and the last ones nodes.
 * Numbers lie end to end, little-endian, and are 32-bit integers unless it says otherwise.
 * vortex_idl/domain/entity_columns.py reads all this.
 */
struct EntityColumns {
  /** Of all the graph's nodes, in rising order. */
  1: optional binary id
  /** The fields of `Entity` that have these names, for each node of this part. */
  2: optional binary pages
  3: optional binary crawled_pages
  4: optional binary cited
  5: optional binary indegree
  6: optional binary outdegree
  /** 64-bit floats. */
  7: optional binary pagerank
  /** Their other fields, in blocks of up to 100 nodes. Each is JSON in a zstd frame. */
  8: list<binary> records = []
  /** Their start pages, in the same blocks. */
  9: list<binary> start_pages = []
  10: optional binary sources
  11: optional binary targets
  12: optional binary weights
}

/** A page; or a folder or a stem, with its pages' summed PageRank and the id of the first. */
struct UrlNode {
  1: required i32 id
  2: required string url
  3: required i32 entity_id
  4: required double pagerank
  /** How many pages it stands for. */
  5: i32 pages = 1
  6: optional string title
}

/** Some links between pages, in parallel lists. `Link` explains the fields. */
struct LinkColumns {
  /** The pages at their ends, and the entity that owns each. */
  1: list<string> urls = []
  2: list<i32> entities = []
  /** From here on there is an item for each link. These two are indexes into `urls`. */
  3: list<i32> sources = []
  4: list<i32> targets = []
  5: list<string> anchors = []
  6: list<LinkPlace> places = []
  7: list<LinkOrigin> origins = []
  8: list<bool> nofollow = []
  9: list<i64> dates = []
}

/**
 * A slice of a graph. All the nodes come before the first edge, and all the slices are of the
 * graph as it stood at the first call. A cursor lasts ten minutes.
 */
struct GraphSlice {
  1: required i64 node_count
  2: required i64 edge_count
  /** The nodes of an entity graph. */
  3: list<Entity> entities = []
  /** The nodes of a URL graph. */
  4: list<UrlNode> urls = []
  /** Edges, in three parallel lists. */
  5: list<i32> sources = []
  6: list<i32> targets = []
  7: list<i32> weights = []
  8: optional string cursor
  /** A URL graph tells only its `links`. */
  9: optional Counted counted
  /** For `getLinkTable`, which sets only this, `edge_count` and `cursor`. */
  70: optional LinkColumns links
  /** For `getWEColumns`, in place of `entities` and the three lists of the edges. */
  80: optional EntityColumns columns
}

// ---------------------------------------------------------------- History

/** Comes with every curation step. */
struct Intent {
  1: string author = ""
  /** Report what would happen, and change nothing. */
  2: bool preview = false
  /** The line for the history. When empty, one is made. */
  3: string summary = ""
  /**
   * Names this write among its author's, in up to 100 characters. A write whose id was used before
   * changes nothing, and gets the first one's answer. One that was refused has not used its id.
   */
  4: string id = ""
  /**
   * The last step that the author knew of: `CorpusInfo.last_step`, read before the rest. The write
   * is refused if a later step has changed a field that it changes. Absent: it overwrites.
   */
  5: optional i32 seen
  /** Names the tab or the program, whose own steps after `seen` are no conflict. */
  6: string writer = ""
  /**
   * What to do about each `Overwrite`, by its field, or by `*` for all other fields. Seeds and merges
   * always list their overwrites. An edit lists them only if this is given, even empty.
   */
  7: optional map<string, OverwriteChoice> overwrite
  /** `Change.fingerprint` of a preview. The write is refused if it has other overwrites. */
  8: optional string previewed
  /** The order of the list from which its author decides, such as `likely`, for the record. */
  62: string order = ""
  /** Its statuses come from a file, and so say nothing of how far the review has come. */
  63: bool imported = false
}

/** A field keeps its old values, takes the new ones in their place, or holds both. */
typedef string OverwriteChoice (values = "OVERWRITE_CHOICES")
const list<OverwriteChoice> OVERWRITE_CHOICES = ["keep", "replace", "add"]

/** A field for which seeds, an import or a merge bring other values than somebody gave it. */
struct Overwrite {
  1: required i32 entity
  /** Its name before the step. */
  2: required string entity_name
  /** `name`, `status` or `tag:CATEGORY`. */
  3: required string field
  /** Empty if it had no value, and those that are brought disagree among themselves. */
  4: required list<string> old_values
  5: required list<string> new_values
  /** What was done, and the values that the field is left with. */
  6: required OverwriteChoice choice
  7: required list<string> result
  /** The field can hold both: it is a text, or a category of several values. */
  8: bool can_add = false
}

/** Pages that pass from one entity to another, with the links that start or end on them. */
struct Move {
  1: required EntityRef source
  2: required EntityRef target
  3: required i32 pages
  4: required i64 links
}

/** What a curation step did, or would do. */
struct Change {
  1: required string summary
  /** Its number in the history. Absent in a preview, and when nothing changed. */
  2: optional i32 step
  /** False when all was already as asked. */
  3: bool changed = false
  /** The entities that it is about, in the order of the request. */
  4: list<i32> entities = []
  /** How many entities it creates and deletes. */
  5: i32 created = 0
  6: i32 deleted = 0
  /** The hundred largest moves. */
  7: list<Move> moves = []
  /** Totals over all moves. A link with both ends on the move counts once. */
  8: i32 pages = 0
  9: i64 links = 0
  /** Pages that become, or cease to be, another name for some page. */
  10: i32 aliased = 0
  11: list<Overwrite> overwrites = []
  /** In a preview: a digest of the old and new values of `overwrites`, for `Intent.previewed`. */
  12: string fingerprint = ""
}

struct WriteState {
  /** The answer that the write was given. Absent if it has not been made. */
  1: optional Change change
}

/** An `import` is one of links. Any other change that a user asks for is an `edit`. */
typedef string StepKind (values = "STEP_KINDS")
const list<StepKind> STEP_KINDS = ["edit", "import", "undo", "redo"]

/** One field that a step changed. Of a field with several values, only those that went or came. */
struct StepValue {
  /** Such as `status`, `tag Camp`, `prefix`, or the name of a setting. */
  1: required string field
  /** Absent where there was none, or is none. Cut at 2,000 characters. A password is masked. */
  2: optional string before
  3: optional string after
  /** The entity that has the field, if any, with its name now or the last that it had. */
  4: optional i32 entity
  5: optional string entity_name
}

struct Step {
  1: required i32 id
  2: required i64 time
  3: required string author
  4: required string summary
  5: required bool undone
  /** It records an erasure. Undo passes over it, to the step before. */
  6: bool permanent = false
  7: StepKind kind = "edit"
  /** For an undo or a redo: the edit or import that it is about. */
  8: optional i32 original
  /** Who undid an edit or an import, if it is undone and that is known. */
  9: optional string undone_by
  /** Up to twenty of the fields that it changed. */
  10: list<StepValue> values = []
  11: bool more_values = false
  /** The names of all the settings that it changed. */
  12: list<string> settings = []
}

struct StepList {
  1: required list<Step> steps
  2: optional string cursor
}

// ---------------------------------------------------------------- Corpora

/** The groups of settings, with their headings on the site and in docs/settings.md. */
const map<string, string> SETTING_GROUPS = {
  "reach": "How far to crawl",
  "fetching": "How to fetch",
  "keeping": "What to keep and count",
  "network": "Network"
}

/**
 * A corpus's settings, or changes to them, or one crawl's departures from them.
 *
 * This is the one place where a setting is declared. Its comment is its line in docs/settings.md,
 * and its annotations give the rest:
 * - `initial` is its default.
 * - `min` and `max`, `max_length` or `choices` limit it. A choice is `VALUE: LABEL`.
 * - `group` and `place` put it on the settings screen, with its `label` and `help`.
 *   Only an administrator sees the group `network`.
 */
struct Settings {
  /** Clicks from the start pages; 0 fetches those alone. */
  1: optional i32 depth (
    initial = "1", min = "0", max = "100", group = "reach", place = "1",
    label = "Clicks from the start pages",
    help = "0 reads the start pages alone. 1 or 2 suits most studies.")
  /** Pages per entity in one iteration. */
  2: optional i32 max_pages (
    initial = "500", min = "1", max = "10000000", group = "reach", place = "2",
    label = "Pages per entity, at most",
    help = "Keeps one large site from taking all the time.")
  /** `entity` stays inside each entity; `web` counts clicks from the seeds, across sites. */
  3: optional string scope (
    initial = "entity", group = "reach", place = "3",
    choices = "entity: Inside each entity; web: Across sites",
    label = "Follow links",
    help = "Across sites, clicks count from the seeds.")
  /** Entities that must link to a discovered one before an iteration takes it up. */
  4: optional i32 min_indegree (
    initial = "1", min = "0", max = "1000000", group = "reach", place = "4",
    label = "Citations needed",
    help = "A discovered entity is crawled once this many others link to it.")
  /** Seconds between two requests to one host. */
  5: optional double delay (
    initial = "1.0", min = "0", max = "3600", group = "fetching", place = "1",
    label = "Seconds between requests",
    help = "The pause that each site is given.")
  /** Seconds for one whole fetch. */
  6: optional double timeout (
    initial = "30.0", min = "0.01", max = "3600", group = "fetching", place = "4",
    label = "Seconds to wait for a page",
    help = "A slower page counts as timed out.")
  /** The largest body that is read, in bytes, after decompression. */
  7: optional i32 max_bytes (
    initial = "10000000", min = "1000", max = "200000000", group = "fetching", place = "5",
    label = "Largest page, in bytes",
    help = "A larger one is not read. A sitemap may always have 50 MiB.")
  /**
   * An HTTP proxy, as `http://HOST:PORT` or `http://USER:PASSWORD@HOST:PORT`; empty for none.
   * The command line masks the password; the corpus file and its backups hold it.
   */
  8: optional string proxy (
    initial = "", group = "network", place = "1",
    label = "Proxy",
    help = "As http://HOST:PORT, if your network needs one.")
  /** Fetch private, loopback and link-local addresses too. */
  9: optional bool allow_private (
    initial = "false", group = "network", place = "2",
    label = "Allow private addresses",
    help = "Also fetch from this machine and its local network.")
  /** Follow robots.txt. */
  10: optional bool obey_robots (
    initial = "true", group = "fetching", place = "3",
    label = "Obey robots.txt",
    help = "Leave alone the pages that a site closes to crawlers.")
  /** Refuse a site whose certificate is invalid. */
  11: optional bool verify_certificates (
    initial = "true", group = "fetching", place = "6",
    label = "Verify certificates",
    help = "Turn this off to read sites whose certificate is broken.")
  /** Your e-mail address or page, sent in the User-Agent. */
  12: optional string contact (
    initial = "", max_length = "200", group = "fetching", place = "2",
    label = "Your contact",
    help = "An e-mail address or a page, sent with each request so that sites can ask.")
  /** Also take start pages from each site's sitemaps. */
  13: optional bool sitemaps (
    initial = "false", group = "reach", place = "5",
    label = "Use sitemaps",
    help = "Also start from the pages that a site lists for search engines.")
  /** When false, links marked nofollow are stored, but neither counted nor followed. */
  14: optional bool count_nofollow (
    initial = "true", group = "keeping", place = "4",
    label = "Count nofollow links",
    help = "Sites mark so the links that they do not vouch for, such as comments.")
  /**
   * Which links count in graphs, degrees, `cited`, PageRank and the review: `all`, or any of
   * `content`, `menu`, `comment` and `share`, between commas. No recrawl is needed.
   */
  52: optional string count_links (
    initial = "all", group = "keeping", place = "4",
    choices = "all: All links; content,menu,comment: All but share buttons; content: Links in the content only",
    label = "Links that count",
    help = "For the network, citations, PageRank and the review. No recrawl is needed.")
  /**
   * A stem drops the query and the file name; each further pass drops one more segment.
   * No recrawl is needed.
   */
  15: optional i32 stem_passes (
    initial = "1", min = "1", max = "20", group = "keeping", place = "5",
    label = "Stem passes",
    help = "In the stem graph, 1 drops queries and file names; each more goes a folder up.")
  /**
   * Keep the text of crawled pages, and index it for search.
   * When false, a page loses its text at its next crawl.
   */
  16: optional bool store_text (
    initial = "true", group = "keeping", place = "2",
    label = "Keep the text of pages",
    help = "Search and the review need it.")
  /** The subject, as words or phrases between commas. Entities get a topic score from it. */
  17: optional string keywords (
    initial = "", max_length = "2000", group = "keeping", place = "1",
    label = "Topic keywords",
    help = "Words or phrases, between commas. The review can sort by them.")
  /**
   * Which documents to keep as they were served: `html`, `all` (PDF, text and feeds too) or `none`.
   * None is kept when `store_text` is false.
   */
  18: optional string keep_documents (
    initial = "html", group = "keeping", place = "3",
    choices = "html: Web pages; all: Web pages, PDFs and other files; none: None",
    label = "Keep documents",
    help = "A copy of each page as it was served, as evidence for links and quotations.")
  /** With no `proxy`, follow each worker's `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY`. */
  19: optional bool use_proxy_variables (
    initial = "true", group = "network", place = "3",
    label = "Use the system's proxy",
    help = "With no proxy above, follow HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY.")
  /** The Wayback-style service that a new dated wave is read from, unless it names another. */
  58: optional string archive (
    initial = "https://web.archive.org/web/", group = "network", place = "4",
    label = "Web archive",
    help = "Where a new wave with a date is read from.")
  /** Pause when the network is out. When false, every failure counts against its site. */
  20: optional bool pause_in_outages (
    initial = "true", group = "fetching", place = "7",
    label = "Pause when the network is out",
    help = "Otherwise the sites that were not reached get a verdict.")
  /**
   * When to read a page with a browser: `auto` (if it shows little without scripts), `always` or
   * `never`. It takes the extra `browser`, and Chromium, Chrome or Edge.
   */
  54: optional string render (
    initial = "auto", group = "fetching", place = "8",
    choices = "auto: When a page needs it; always: Always; never: Never",
    label = "Read pages with a browser",
    help = "Some sites show nothing until their scripts have run. A browser is far slower.")
  /**
   * When the site's review screen reads the home pages of waiting entities by itself: `auto` (once
   * the wave has been crawled), `always` or `never`.
   */
  68: optional string background_peeks (
    initial = "auto", group = "fetching", place = "9",
    choices = "auto: Once there is a crawl; always: Always; never: Never",
    label = "Read home pages during the review",
    help = "While an editor has the review open, Vortex asks each waiting site for one page.")
  /** Extract each page's main text, date, author and description. It is most of a crawl's CPU time. */
  50: optional bool main_text (
    initial = "true", group = "keeping", place = "4",
    label = "Extract main texts and dates",
    help = "The article without its menus, with its date and author. Duplicates are found by it.")
}

/** `make idl` writes this from the annotations above. */
const Settings DEFAULT_SETTINGS = {
  "depth": 1,
  "max_pages": 500,
  "scope": "entity",
  "min_indegree": 1,
  "delay": 1.0,
  "timeout": 30.0,
  "max_bytes": 10000000,
  "proxy": "",
  "allow_private": false,
  "obey_robots": true,
  "verify_certificates": true,
  "contact": "",
  "sitemaps": false,
  "count_nofollow": true,
  "count_links": "all",
  "stem_passes": 1,
  "store_text": true,
  "keywords": "",
  "keep_documents": "html",
  "use_proxy_variables": true,
  "archive": "https://web.archive.org/web/",
  "pause_in_outages": true,
  "render": "auto",
  "background_peeks": "auto",
  "main_text": true
}

struct CorpusInfo {
  /** As it was typed. */
  1: required string name
  2: required i64 bytes
  3: required i64 modified_at
  /** An iteration is running in it. */
  4: bool crawling = false
  /** Why the file cannot be opened, if so. */
  5: optional string problem
  /** The safe form of its name, used in its file's name and its address. Calls take either. */
  6: string slug = ""
  /** The number of the newest step in its history, or 0. See `Intent.seen`. */
  7: i32 last_step = 0
  /** An outage of the network has paused its iteration. */
  8: bool awaits_network = false
  /** It holds a coding round or a code. */
  9: bool coded = false
  /** It rises whenever stored documents are read again, which is no step in the history. */
  10: i64 rereadings = 0
}
