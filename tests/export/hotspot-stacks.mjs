// hotspot-stacks.mjs <STREAM prints the first event's samples in hotspot-perfparser's output as
// folded stacks, weighted by period. A frame without a name is "??", as in Hotspot.
import { readFileSync } from "node:fs";

const [LOCATION, SYMBOL, STRING, SAMPLE] = [3, 4, 5, 13];
const strings = new Map();
const parents = new Map();
const names = new Map();

// Hotspot walks from an address's location through those of the functions around it.
function namesAt(location) {
    const found = [];
    for (let id = location; id >= 0; id = parents.get(id)) {
        if (names.has(id)) {
            found.push(strings.get(names.get(id)) || "??");
        }
    }
    return found.length > 0 ? found : ["??"];
}

function readSample(body) {
    const depth = body.readUInt32BE(20);
    const locations = Array.from({ length: depth }, (_, i) => body.readInt32BE(24 + 4 * i));
    if (body.readInt32BE(24 + 4 * depth + 5) !== 0) {
        return;
    }
    const period = body.readBigUInt64BE(24 + 4 * depth + 9);
    console.log(`${locations.flatMap(namesAt).reverse().join(";")} ${period}`);
}

const stream = readFileSync(0);
for (let at = "QPERFSTREAM\0".length + 4; at < stream.length; at += 4 + stream.readUInt32LE(at)) {
    const type = stream[at + 4];
    const body = stream.subarray(at + 5, at + 4 + stream.readUInt32LE(at));
    if (type === STRING) {
        strings.set(body.readInt32BE(0), body.toString("utf8", 8));
    } else if (type === LOCATION) {
        parents.set(body.readInt32BE(0), body.readInt32BE(28));
    } else if (type === SYMBOL) {
        names.set(body.readInt32BE(0), body.readInt32BE(4));
    } else if (type === SAMPLE) {
        readSample(body);
    }
}
