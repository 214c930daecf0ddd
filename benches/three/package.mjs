// Puts a file of clips on a character with ikbake's npm package, which `web/build` makes.
//
//     node package.mjs CLIPS CHARACTER.glb OUTPUT.glb
import fs from 'node:fs';
import { Workspace } from '../../web/dist/node.js';

const [clips, character, output] = process.argv.slice(2);
const workspace = new Workspace().write(clips, fs.readFileSync(clips)).write(character, fs.readFileSync(character));
const { outputs, errors } = workspace.bake({ sources: [clips], onto: [character], bake: { output } });
if (errors.length > 0) throw new Error(errors[0].message);
fs.writeFileSync(output, outputs[0].data);
