// What was recorded of a corpus's making, as it happened. docs/methods.md is its manual.

include "model.thrift"

/** An address that a user entered, and that was no start page until then. */
struct EnteredSeed {
  /** As it was given, less any user name and password. */
  1: required string address
  2: required i64 time
  /** The status that its entity had once it was entered. */
  3: required model.EntityStatus status
  /** The entity that holds it today. */
  4: optional model.EntityRef entity
}

/** The seeds that are in force, and were entered on one day with one status. */
struct SeedGroup {
  /** Of the first of them. */
  1: required i64 time
  2: required model.EntityStatus status
  3: required i32 seeds
}

/** What an iteration did under one set of conditions. */
struct FetchCount {
  1: required i32 iteration
  /** Those that bear on a fetch. `proxy` is absent, and `contact` is "*" if one was sent. */
  2: required model.Settings settings
  /** The requests went through a proxy: that of the settings, or of a worker's environment. */
  3: required bool proxied
  /** Of the Vortex that ran. Absent for format 1, which kept only an iteration's last settings. */
  4: optional string version
  /** How often a page got an outcome, and how often that was `ok`. */
  5: required i64 tried
  6: required i64 read
}

/** A time during which a setting had a value, or a rule of the corpus's own stood. */
struct Period {
  /** The setting's name, or the rule's prefix. */
  1: required string name
  /** The setting's value as JSON, or the rule's kind and arguments. */
  2: required string value
  /** Absent if the history does not hold it. */
  3: optional i64 started_at
  /** Absent while it lasts. */
  4: optional i64 ended_at
}

/** Some of today's entities, which came and were decided in the same way. */
struct EntityGroup {
  /** `seed`, `import`, `link`, `other`, or `unknown` for format 1. */
  1: required string origin
  /** A way of the table `decisions`, `seed` or `stop_list`. "" if none is recorded, or if it waits. */
  2: required string way
  3: required model.EntityStatus status
  /** Of its last crawl in the wave. */
  4: optional model.VerdictCode verdict
  5: required i32 entities
  /** Those of their pages that were read. */
  6: required i64 pages
}

struct Provenance {
  /** The first 1,000 that are in force, in the order of entry. `seed_groups` counts them all. */
  1: list<EnteredSeed> seeds = []
  2: list<SeedGroup> seed_groups = []
  /** Seeds whose entry was undone, and that were not entered again. */
  3: i32 undone_seeds = 0
  /** Of the wave. */
  4: list<FetchCount> fetches = []
  /** The distinct addresses that the wave has an outcome for. */
  5: i64 addresses = 0
  /** Only of the settings that apply when a corpus is read, such as `keywords`. Oldest first. */
  6: list<Period> settings = []
  7: list<Period> rules = []
  /** Each entity is in one. */
  8: list<EntityGroup> entities = []
  /** It was begun in format 1, which recorded none of this. */
  9: bool upgraded = false
  /** The first 1,000 entities of the origin `unknown` that are not DISCOVERED. */
  10: list<i32> possible_seeds = []
  11: i32 erasures = 0
  /** Entities whose home page was asked for, for the review. */
  12: i32 peeks = 0
  /** The wave's iterations that were asked to take up undecided entities that links had revealed. */
  13: list<i32> widening = []
  /** Some of the wave's documents were read again, by a rereading that has not come to its end. */
  14: bool partly_reread = false
}
