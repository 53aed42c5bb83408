// The core alone, a message at a time. Tests are named after the sections of the paper.
import { expect, test } from "vitest";
import { Log } from "./log.ts";
import { ELECTION_TICKS, Raft } from "./raft.ts";

const entriesOf = (...terms) => terms.map((term) => ({ term, command: `of term ${term}` }));
const termsOf = ({ log }) => Array.from({ length: log.last.index }, (_, i) => log.termAt(i + 1));

/** Each node is given as its term, and the terms of its entries. */
function group(given) {
  const names = Object.keys(given);
  const nodes = Object.fromEntries(
    Object.entries(given).map(([name, [term, ...terms]]) => {
      const saved = { term, votedFor: null, commit: 0, log: new Log(undefined, entriesOf(...terms)) };
      return [name, new Raft(name, names, saved, () => 0)];
    }),
  );
  /** Delivers messages among these nodes until there are none, and drops the rest. */
  function settle(among = names, passes = () => true) {
    for (let isQuiet = false; !isQuiet; ) {
      isQuiet = true;
      for (const name of among) {
        const { now, onceDurable } = nodes[name].takeOutput();
        nodes[name].stored(nodes[name].log.last);
        for (const [to, message] of [...now, ...onceDurable]) {
          isQuiet = false;
          if (among.includes(to) && passes(message)) nodes[to].step(name, message);
        }
      }
    }
  }
  function timeOut(name, among, passes) {
    for (let tick = 0; tick < ELECTION_TICKS; tick++) nodes[name].tick();
    settle(among, passes);
  }
  return { ...nodes, settle, timeOut };
}

const append = (term, [index, before], terms, commit = 0) => ({
  ...{ type: "append", term, round: 1, commit },
  before: { index, term: before },
  entries: entriesOf(...terms),
});

test("§5.2: a majority elects a leader, and each node votes once in a term", () => {
  const { a, b, timeOut } = group({ a: [0], b: [0], c: [0] });
  timeOut("a", ["a", "b"]);
  expect([a.role, a.term, b.leaderName]).toEqual(["leader", 1, "a"]);
  b.step("c", { type: "vote", term: 1, isPreVote: false, last: { index: 9, term: 1 } });
  expect(b.takeOutput().onceDurable).toMatchObject([["c", { granted: false }]]);
});

test("pre-vote: a node that was cut off raises no term, and deposes no one when it returns", () => {
  const { a, c, timeOut } = group({ a: [0], b: [0], c: [0] });
  timeOut("a");
  for (let i = 0; i < 10; i++) timeOut("c", ["c"]);
  timeOut("c");
  expect([a.role, a.term, c.term]).toEqual(["leader", 1, 1]);
});

test("§5.4.1: a vote compares the term of the last entry, and not the candidate's own", () => {
  const { a, b, timeOut } = group({ a: [9, 1, 1, 1, 1], b: [9, 1, 2], c: [9, 1, 2] });
  timeOut("a");
  expect(a.role).toBe("pre-candidate");
  b.step("a", { type: "vote", term: 10, isPreVote: false, last: a.log.last });
  expect(b.takeOutput().onceDurable).toMatchObject([["a", { granted: false }]]);
  timeOut("b");
  expect([b.role, termsOf(a)]).toEqual(["leader", [1, 2, 11]]);
});

test("§5.3: a repeated or late AppendEntries neither duplicates entries nor cuts off matching ones", () => {
  const { b } = group({ a: [1], b: [1], c: [1] });
  const [early, later] = [append(1, [0, 0], [1]), append(1, [1, 1], [1, 1])];
  for (const message of [early, later, later, early, append(1, [1, 1], [])]) b.step("a", message);
  expect(termsOf(b)).toEqual([1, 1, 1]);
  expect(b.takeOutput().onceDurable.map(([, { index }]) => index)).toEqual([1, 3, 3, 1, 1]);
});

test("§5.3, figure 7: a new leader makes every log its own", () => {
  const nodes = group({
    leader: [7, 1, 1, 1, 4, 4, 5, 5, 6, 6, 6],
    a: [7, 1, 1, 1, 4, 4, 5, 5, 6, 6],
    b: [7, 1, 1, 1, 4],
    c: [7, 1, 1, 1, 4, 4, 5, 5, 6, 6, 6, 6],
    d: [7, 1, 1, 1, 4, 4, 5, 5, 6, 6, 6, 7, 7],
    e: [7, 1, 1, 1, 4, 4, 4, 4],
    f: [7, 1, 1, 1, 2, 2, 2, 3, 3, 3, 3, 3],
  });
  nodes.timeOut("leader");
  for (const name of "abcdef") expect(termsOf(nodes[name])).toEqual([1, 1, 1, 4, 4, 5, 5, 6, 6, 6, 8]);
});

test("§5.3: a follower commits no further than the request has matched", () => {
  const { b } = group({ a: [3], b: [3, 1, 2, 2], c: [3] });
  b.step("a", append(3, [1, 1], [], 3));
  expect(b.commit).toBe(1);
});

test("§5.4.2, figure 8: an earlier term's entry is not committed by counting its copies", () => {
  const { a, timeOut } = group({ a: [3, 1, 2], b: [3, 1, 2], c: [3, 1, 3] });
  timeOut("a", ["a", "b"], ({ type }) => type !== "append");
  const acknowledge = (index) => a.step("b", { type: "appended", term: 4, round: 0, matches: true, index });
  acknowledge(2);
  expect([a.role, a.commit]).toEqual(["leader", 0]);
  acknowledge(3);
  expect(a.commit).toBe(3);
});

test("a leader's own copy counts only once it is durable, and proposals share a message", () => {
  const { a, b, timeOut } = group({ a: [0], b: [0], c: [0] });
  timeOut("a");
  for (const command of "xyz") a.propose(command);
  const [[, message]] = a.takeOutput().now;
  b.step("a", message);
  a.step("b", b.takeOutput().onceDurable[0][1]);
  expect([message.entries.length, a.commit]).toEqual([3, 1]);
  a.stored(a.log.last);
  expect(a.commit).toBe(4);
});

test("§8: a deposed leader cannot confirm a read, and steps down by itself", () => {
  const { a, b, settle, timeOut } = group({ a: [0], b: [0], c: [0] });
  timeOut("a");
  for (const name of "cb") timeOut(name, name === "c" ? ["c"] : ["b", "c"]);
  const round = a.leader.beginRound();
  settle(["a"]);
  expect([a.role, b.role, a.leader.confirmedRound < round]).toEqual(["leader", "leader", true]);
  for (let i = 0; i < 4; i++) timeOut("a", ["a"]);
  expect(a.leader).toBeUndefined();
});

test("§7: a follower behind the leader's log asks for a snapshot, and goes on from it", () => {
  const { a, c, settle, timeOut } = group({ a: [1, 1, 1, 1], b: [1, 1, 1, 1], c: [1] });
  timeOut("a", ["a", "b"]);
  a.log.compact({ index: 3, term: 1 });
  a.leader.beginRound();
  settle();
  expect(c.needsSnapshotFrom).toBe("a");
  c.restore({ index: 3, term: 1 });
  a.leader.beginRound();
  settle();
  expect([c.log.last, c.commit]).toEqual([{ index: 4, term: 2 }, 4]);
});

test("§7: after a snapshot from a later term, the old leader's requests are refused", () => {
  const { b } = group({ a: [2], b: [2, 1], c: [2] });
  b.restore({ index: 3, term: 3 });
  b.step("a", append(2, [1, 1], [2, 2, 2]));
  expect([b.term, b.log.last]).toEqual([3, { index: 3, term: 3 }]);
});
