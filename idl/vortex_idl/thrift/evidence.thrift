// What a corpus keeps of each page, the space that this takes, and its erasure.

include "model.thrift"

/** A page as one wave holds it. */
struct Capture {
  /** With its text. `captured_at` is absent when the wave has no capture of it. */
  1: required model.Page page
  2: required string wave
  /** The status line and headers that came with the document, as `Name: value` lines. */
  3: optional string headers
  /** Such as `text/html`. Absent for a page that was stored before documents were. */
  4: optional string media_type
  /** The size of the document, if one is kept. */
  5: optional i64 size
  /** The document itself, uncompressed. Present only when asked for, and kept. */
  6: optional binary document
  /** One line on why no document is kept. Absent when one is. */
  7: optional string no_document
  /** If a browser read the page: the HTML that its scripts made, from which the text and links come. */
  70: optional string rendered_sha256
  71: optional i64 rendered_size
  /** Present only when the document is asked for. It is UTF-8, with a byte order mark. */
  72: optional binary rendered
}

/** The bytes that a corpus takes on disk. They add up to the size of its file, once SQLite's log is in it. */
struct DiskUse {
  1: i64 documents = 0
  /** With the search index. */
  2: i64 text = 0
  3: i64 links = 0
  /** Addresses, and the record of each fetch. */
  4: i64 pages = 0
  /** Decisions, the history, and space that is free to be used again. */
  5: i64 other = 0
  /** The part of `documents` that the settings no longer ask to keep. */
  6: i64 prunable = 0
}

/** What `pruneDocuments` removed, or would. */
struct Pruning {
  1: required i64 documents
  /** The bytes that they take on disk. */
  2: required i64 size
}

/** What to erase: whole entities, or some pages. */
struct ErasureRequest {
  1: list<i32> entities = []
  /** Each goes with its aliases, and as under a page prefix, with any further query. */
  2: list<model.Key> pages = []
  /** Remove titles, texts and documents alone, and keep the nodes and their links. */
  3: bool content_only = false
  /** A preview's `extent`. The erasure is then refused if a boundary has moved since. */
  4: optional string extent
}

/** What an erasure removed, or would. Counts are over all waves. */
struct Erasure {
  /** The entities that go; or else those that lose pages or content. */
  1: list<model.EntityRef> entities = []
  2: i64 pages = 0
  3: i64 captures = 0
  4: i64 documents = 0
  /** Page links, in and out. */
  5: i64 links = 0
  /** Steps of the history that lose their traces of it. */
  6: i32 steps = 0
  /** Other sites' pages that link to it or hold its address. What is stored of them stays. */
  7: list<string> linking_pages = []
  /** A line for each other place that it cannot reach, such as backups. */
  8: list<string> unreached = []
  /** False for a preview. */
  9: bool done = false
  /** A digest of the entities' boundaries, for the request that follows a preview. */
  10: string extent = ""
}

/**
 * Which keys a ban is about:
 * - `branch`: its key, and all below it.
 * - `host`: its key, and all below it but subdomains.
 * - `page`: its key, with any further query.
 * - `exact`: its key alone.
 * Corpus files hold these words, so they cannot be renamed.
 */
typedef string BanReach (values = "BAN_REACHES")
const list<BanReach> BAN_REACHES = ["branch", "page", "exact", "host"]

/** A place that an erasure has closed, known only by a salted hash of its key. */
struct Ban {
  1: required binary hash
  2: required BanReach reach
  /** The erasure's step in the history. Of one erasure's bans, that on the longest key decides. */
  3: required i32 erasure
  /** It is no ban, but an entity nested in one, which that erasure has left alone. */
  4: bool spares = false
}

struct BanList {
  1: required binary salt
  2: list<Ban> bans = []
}

/** A corpus file that is being brought to this version's format. */
struct Upgrade {
  1: required i32 from_format
  2: required i32 to_format
  /** What is being done, in a few words. */
  3: required string stage
  /** How far it has come, from 0 to 1. */
  4: required double progress
  /** The part in hand and how far that has come, such as "Counting the links: 12.5%". */
  5: string detail = ""
}

struct UpgradeState {
  /** Absent once the corpus is ready. */
  1: optional Upgrade upgrade
}
