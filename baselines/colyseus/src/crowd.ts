// node crowd.js PORT: a Colyseus client for each visit, driven by lines of JSON on standard input.

import { createInterface } from "node:readline";

import { Client, type Room } from "@colyseus/sdk";

import { MOVE, ROOM, State, type Entry, type Point } from "./state.js";

/** A visit is at this point now or, with none, has left. */
type Cue = [visit: number, at: Point | null];
type Order = Cue[] | "look";

interface Player {
  room?: Room<unknown, State>;
  /** Where the server was last told that it is. */
  told: Point;
}

const client = new Client(`ws://127.0.0.1:${process.argv[2]}`);
const players = new Map<number, Player>();

async function join(entry: Entry): Promise<void> {
  const player: Player = { told: entry.at };
  players.set(entry.visit, player);
  player.room = await client.joinOrCreate<State>(ROOM, entry, State);
  if (!players.has(entry.visit)) await player.room.leave();
}

function give([visit, at]: Cue): void {
  const player = players.get(visit);
  if (!at) {
    players.delete(visit);
    void player?.room?.leave();
  } else if (!player) {
    void join({ visit, at });
  } else if (player.room && (at[0] !== player.told[0] || at[1] !== player.told[1])) {
    player.room.send(MOVE, (player.told = at));
  }
}

/** The visits that each visit shows, and where, to the centimetre. */
function views(): Record<number, number[][]> {
  const round = (metres: number): number => Math.round(metres * 100) / 100;
  const shown: Record<number, number[][]> = {};
  for (const [visit, { room }] of players) {
    const view: number[][] = (shown[visit] = []);
    room?.state.avatars?.forEach(({ x, y }, key) => view.push([Number(key), round(x), round(y)]));
  }
  return shown;
}

for await (const line of createInterface({ input: process.stdin })) {
  const order = JSON.parse(line) as Order;
  if (order === "look") process.stdout.write(`${JSON.stringify(views())}\n`);
  else order.forEach(give);
}
