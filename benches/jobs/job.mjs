// Prints the fewest milliseconds that a job takes in the npm package. Its arguments are the number of runs, and a job
// file's keys as JSON.
import fs from 'node:fs';
import { Workspace } from '../../web/dist/node.js';

const [runs, job] = process.argv.slice(2).map((text) => JSON.parse(text));
const filesAt = (path) => (fs.statSync(path).isFile() ? [path] : fs.readdirSync(path).flatMap((name) => filesAt(`${path}/${name}`)));
const paths = [job.sources, job.onto ?? [], job.model ?? []].flat().flatMap(filesAt);

const times = Array.from({ length: runs }, () => {
  const [start, workspace] = [performance.now(), new Workspace()];
  for (const path of paths) workspace.write(path, fs.readFileSync(path));
  const { errors } = workspace.bake(job);
  if (errors.length > 0) throw new Error(errors[0].message);
  workspace.free();
  return performance.now() - start;
});
console.log(Math.min(...times));
