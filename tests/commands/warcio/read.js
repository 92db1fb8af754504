// Reads WARC files with warcio, and prints one JSON object: every record, and warcio's index of them.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { CDXIndexer, WARCParser } from "warcio";

const paths = process.argv.slice(2);
const sha1 = (bytes) => createHash("sha1").update(bytes).digest("hex");
const all = (path) => new WARCParser(createReadStream(path), { keepHeadersCase: true });

async function readRecords() {
  const records = [];
  for (const path of paths) {
    const first = records.length;
    const parser = all(path);
    for await (const record of parser) {
      const payload = await record.readFully(false);
      const http = record.httpHeaders || { headers: [] };
      records.push({
        file: basename(path),
        offset: parser.offset,
        warc: Object.fromEntries(record.warcHeaders.headers),
        start_line: http.statusline,
        http: Object.fromEntries(http.headers),
        length: payload.length,
        payload: sha1(payload),
      });
    }
    // A record can be read either as it is stored or decoded, so that takes a second pass.
    let next = first;
    for await (const record of new WARCParser(createReadStream(path))) {
      records[next++].content = sha1(await record.readFully(true));
    }
  }
  return records;
}

async function makeIndex() {
  const index = [];
  const indexer = new CDXIndexer({ format: "cdxj" });
  for (const path of paths) {
    const file = { reader: createReadStream(path), filename: basename(path) };
    for await (const entry of indexer.iterIndex([file])) index.push(entry);
  }
  return index;
}

readRecords().then(async (records) => console.log(JSON.stringify({ records, index: await makeIndex() })));
