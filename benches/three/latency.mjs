// Times what a page waits for with ikbake's npm package: from dropped files to keys and a model, and a changed option
// on a clip that is repeated or trimmed to 10 seconds.
//
//     node latency.mjs CLIPS CHARACTER
import fs from 'node:fs';
import path from 'node:path';
import { Workspace } from '../../web/dist/node.js';

function time(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

const files = process.argv.slice(2).map((name) => ({ path: path.basename(name), data: fs.readFileSync(name) }));
const [workspace, job] = [new Workspace(), { sources: [files[0].path], onto: [files[1].path] }];
let first;
const dropped = time(() => {
  workspace.add(files);
  first = workspace.play(job);
  workspace.model(job);
});
console.log(`From dropped files to keys and a model: ${dropped.toFixed(0)} ms`);

const edit = first.seconds < 10 ? { repeat: Math.ceil(10 / first.seconds) } : { trim: `0..${10 * first.frame_rate}` };
const long = { ...job, clips: [first.report.name], edit };
const options = [{ mirror: true }, { hands: 'fist' }, { travel: 'in-place' }, { hands: 'open' }, {}];
const times = options.map((option) => time(() => workspace.play({ ...long, ...option })));
console.log(`A changed option on ${workspace.play(long).seconds.toFixed(1)} s: ${times.map((it) => it.toFixed(0)).join(', ')} ms`);
