// Waves of observation, and what changed between two. docs/waves.md is their manual.
//
// A wave is a named round of observation. Captures, links, texts and verdicts belong to one.
// Entities, boundaries, statuses, tags and rules belong to the corpus, so every wave is seen
// through today's boundaries. Crawls and imports write to the current wave. A call's argument
// `wave` names the wave to read; "" is the current one, and an unknown name is refused.

include "model.thrift"

struct Wave {
  1: required string name
  2: required bool current
  /** The day that an archive was read at, as YYYY-MM-DD. Absent for the live web. */
  3: optional string date
  /** Both are absent while it has no capture. */
  4: optional i64 first_capture
  5: optional i64 last_capture
  6: i64 crawled_pages = 0
  /** Distinct page links. */
  7: i64 links = 0
  8: i64 started_at = 0
  /** With a date: the archive's address, and how many days a capture may lie from the date. */
  9: optional string archive
  10: optional i32 window
  /** Links between entities that came from imported networks, whether or not they have given way. */
  66: i64 imported_edges = 0
}

/**
 * What became of an entity link between two waves:
 * - `kept`: it is in both.
 * - `gained`: it is only in the second, and the first could have seen it.
 * - `lost`: it is only in the first, and the second could have seen it.
 * - `unknown`: it is in one, and the other could not have seen it, or has it in a place that does
 *   not count.
 */
typedef string LinkChange (values = "LINK_CHANGES")
const list<LinkChange> LINK_CHANGES = ["gained", "lost", "unknown", "kept"]

/** Two waves to compare. */
struct DiffQuery {
  1: required string before
  2: required string after
  /** Both ends of a link must pass it. What depends on a wave is read in `after`. */
  3: required model.EntityFilter filter
  /** Only links with one of these changes. */
  4: optional list<string> changes
  /** At most 1,000,000 links, or 1,000 entities or pages. */
  5: i32 limit = 1000
  6: string cursor = ""
  /** As in GraphQuery. */
  7: string links = ""
  8: string weight = "links"
}

/** Some entity links, and the waves that have them. */
struct Sightings {
  /** Their names, from the earliest time shown to the latest. */
  1: list<string> waves = []
  2: list<i32> sources = []
  3: list<i32> targets = []
  /** For each wave, the places in `sources` of the links that it has. */
  4: list<list<i32>> seen = []
  /** As in GraphQuery. */
  5: string links = ""
}

/**
 * Entity links, in parallel lists: in the order of LINK_CHANGES, then the heaviest first.
 * All the slices are of the corpus as it stood at the first call.
 */
struct LinkDiff {
  /** How many links pass the filter, whatever `changes` asks for. */
  1: required map<LinkChange, i64> counts
  2: list<i32> sources = []
  3: list<i32> targets = []
  /** The weights in each wave. */
  4: list<i32> before = []
  5: list<i32> after = []
  6: list<LinkChange> changes = []
  /** For `unknown`, one line on why the other wave could not have seen it. Otherwise "". */
  7: list<string> reasons = []
  /** The entities that this slice names. */
  8: list<model.EntityRef> entities = []
  9: optional string cursor
  /** Its `unknown` is the sum over both waves. */
  10: optional model.Counted counted
}

/** An entity whose crawl ended otherwise in the two waves, such as a site that died or moved. */
struct VerdictChange {
  1: required model.EntityRef entity
  /** Absent where that wave has not finished a visit to it. */
  2: optional model.Verdict before
  3: optional model.Verdict after
}

struct VerdictChangeList {
  /** Those that died or moved come first. */
  1: required list<VerdictChange> entities
  2: required i32 total
  3: optional string cursor
}

/** A page whose text both waves hold, and which differs. */
struct TextChange {
  1: required string url
  2: required model.EntityRef entity
  /** Its title in the second wave. */
  3: string title = ""
  /** The dates of the two captures. */
  4: required i64 before
  5: required i64 after
}

struct TextChangeList {
  1: required list<TextChange> pages
  2: required i32 total
  3: optional string cursor
}
