// Times JSON.parse alone on a Chrome trace: not Node's start, nor the reading of the file.
const text = require("fs").readFileSync(process.argv[2], "utf8");
const start = process.hrtime.bigint();
const events = JSON.parse(text).traceEvents.length;
console.log(JSON.stringify({ events, parse_ns: Number(process.hrtime.bigint() - start) }));
