// use.js URL PROTOCOL: uses the filters through node-redis, and fails at the first reply that is wrong.
import assert from "node:assert/strict";
import {createClient} from "redis";

async function main() {
  const client = createClient({url: process.argv[2], RESP: Number(process.argv[3]), name: "spider"});
  await client.connect();
  const {bf, cf} = client;

  assert.equal(await client.clientGetName(), "spider");
  assert.equal(await bf.reserve("seen", 1e-9, 1000, {EXPANSION: 4}), "OK");
  await assert.rejects(bf.reserve("seen", 0.01, 10), {message: "ERR item exists"});
  assert.deepEqual([await bf.add("seen", "a"), await bf.add("seen", "a")], [true, false]);
  assert.deepEqual(await bf.mAdd("seen", ["a", Buffer.from([0, 255, 13, 10])]), [false, true]);
  assert.deepEqual(await bf.insert("seen", ["c"], {NOCREATE: true}), [true]);
  assert.deepEqual(await bf.mExists("seen", ["c", "d"]), [true, false]);
  assert.equal(await bf.exists("seen", "a"), true);
  assert.equal(await bf.card("seen"), 3);
  const info = await bf.info("seen");
  assert.deepEqual([info.Capacity, info["Number of items inserted"], info["Expansion rate"]], [1000, 3, 4]);

  assert.equal(await cf.reserve("jobs", 100, {BUCKETSIZE: 4}), "OK");
  assert.deepEqual([await cf.add("jobs", "a"), await cf.add("jobs", "a"), await cf.addNX("jobs", "a")],
    [true, true, false]);
  assert.deepEqual(await cf.insert("jobs", ["b"]), [true]);
  assert.deepEqual((await cf.insertNX("jobs", ["b", "c"])).map(Number), [0, 1]);
  assert.equal(await cf.count("jobs", "a"), 2);
  assert.deepEqual([await cf.del("jobs", "b"), await cf.exists("jobs", "b")], [true, false]);
  assert.equal((await cf.info("jobs"))["Number of items deleted"], 1);

  assert.deepEqual(await client.multi().bf.add("seen", "e").cf.del("jobs", "c").exec(), [true, true]);
  const pipelined = await Promise.all(Array.from({length: 5000}, (_, i) =>
    bf.add("seen", `page ${i % 2500}`)));
  assert.deepEqual(pipelined, pipelined.map((_, i) => i < 2500));
  assert.equal(await client.del(["jobs", "nothing"]), 1);
  await client.close();
}

main();
