// What goes into ikbake has the keys of a job file, and what comes out has those of its JSON reports.

/** A file, with its path below whatever was dropped or picked, such as `miku/tex/hair.png`. */
export interface InputFile {
  path: string;
  data: Uint8Array;
}

/** A failure or a warning. */
export interface Note {
  kind: 'usage' | 'failed' | 'unrelated' | 'cancelled';
  file: string | null;
  clip: string | null;
  /** The place in the file, the cause and the way out. */
  message: string;
  /** The options that bear on it, by the names of the command line's flags, such as `onto`. */
  options?: string[];
}

/** What went wrong or was passed over. The rest of a job goes on regardless. */
export interface Notes {
  errors: Note[];
  warnings: Note[];
  /** How much was rightly left out, by reason, such as `placeholder` or `non-humanoid-clip`. */
  left_out: Record<string, number>;
}

/** What some files turned out to be. A file may be both a source and a character. Side files are in no list. */
export interface Sorted {
  /** Files of clips, for a job's `sources`. The paths of a zip's files go through it, as in `dance.zip/a.vmd`. */
  sources: { path: string; format: string; clips: ClipSummary[] }[];
  /** For a job's `onto`. An MMD `model` can also be a job's `model`. */
  characters: { path: string; model: boolean }[];
  /** For a job's `profiles`. */
  profiles: { path: string; contents: Profile }[];
  errors: Note[];
  warnings: Note[];
}

export type Travel = 'hips' | 'root' | 'in-place' | 'from-feet' | 'root-from-feet';
export type HandShape = 'auto' | 'rest' | 'relaxed' | 'fist' | 'grip' | 'open' | 'point';
/** One shape for both hands, or the left's and the right's. */
export type Hands = HandShape | `${HandShape},${HandShape}`;
export type Point = [x: number, y: number, z: number];

export interface Edit {
  /** `10..40` in frames, or `25%..75%`. */
  trim?: string;
  speed?: number;
  'make-loop'?: boolean;
  repeat?: number;
  overlay?: string;
}

/** Settings for the clips with this `name`, or with `from` a new clip. */
export interface ClipRule extends Edit {
  name: string;
  from?: string;
  travel?: Travel;
  mirror?: boolean;
  hands?: Hands;
}

export interface FollowChain {
  from: string;
  to?: string;
  mode?: 'swing' | 'path';
  fixed?: 'start' | 'end' | 'both';
  end_at?: string | Point;
  stiffness?: number;
  slack?: number;
  damping?: number;
  drag?: number;
  gravity?: number;
  settle?: number;
  radius?: number;
  ground?: number;
  cone?: number;
}

export interface Pin {
  hold: 'leftHand' | 'rightHand' | 'leftFoot' | 'rightFoot' | 'gaze';
  who?: string;
  on?: string;
  joint?: string;
  at?: Point;
  frames?: string;
  ease?: number;
}

/** Where baked files go, and in which format. */
export interface BakeOptions {
  /**
   * A name with an extension (glb, gltf, vrm, vrma, fbx, bvh, vmd, vpd or motn) for one file in that format. Anything
   * else is a folder, which gets a .glb or a .vrm for each character. The default is `out`.
   */
  output?: string;
  /** These choose the format of the files in a folder. */
  gltf?: boolean;
  fbx?: boolean;
  vrma?: boolean;
  bvh?: boolean;
  vmd?: boolean;
  /** A file for each clip. */
  split?: boolean;
  'no-mesh'?: boolean;
  compress?: 'none' | 'quantize' | 'meshopt';
  /** In millimetres. */
  tolerance?: number;
  'vmd-tolerance'?: number;
  'bank-tolerance'?: number;
  family?: string;
  replace?: string;
  add?: boolean;
  strict?: boolean;
}

/** A job file as an object. Its paths are those of a workspace's files, folders and zips. */
export interface Job {
  sources?: string[];
  /** Names, ids, or patterns with `*` and `?`. With none, all clips are taken. */
  clips?: string[];
  /** With none, clips play on their own rigs. */
  onto?: string[];
  /** The PMX or PMD model that MMD motions play on. */
  model?: string;
  profiles?: string[];
  reference?: string;
  ik?: 'keyed' | 'on' | 'off';
  fps?: number;
  solver?: { 'ignore-preferred'?: boolean; 'no-seed'?: boolean; sweeps?: number };
  travel?: Travel;
  mirror?: boolean;
  hands?: Hands;
  edit?: Edit;
  clip?: ClipRule[];
  'no-cleanup'?: boolean;
  offsets?: string[];
  follow?: FollowChain[];
  springs?: boolean;
  'no-physics'?: boolean;
  'no-loop'?: boolean;
  wheel?: { joint: string; radius?: number; slip?: number; axle?: Point }[];
  merge?: boolean;
  join?: boolean;
  fade?: number;
  sequence?: { name: string; parts: (Edit & { clip: string })[]; fade?: number }[];
  ground?: string;
  prop?: { name: string; file: string; attach?: string; who?: string; at?: Point; turn?: Point }[];
  partner?: { name: string; file: string; clip?: string; at?: Point; turn?: Point }[];
  pin?: Pin[];
  bake?: BakeOptions;
}

export interface ClipEvent {
  time: number;
  frame: number;
  type: string;
  data: number[];
  foot?: string;
}

export interface ClipSummary {
  name: string;
  id: number | null;
  kind: 'motion' | 'overlay' | 'placeholder' | 'object' | 'damaged';
  rig: string | null;
  frames: number | null;
  frame_rate: number | null;
  seconds: number | null;
  loop: boolean;
  goals: string[];
  events: ClipEvent[];
}

export interface JointSummary {
  /** In a character, the index of its glTF node. */
  index: number;
  name: string;
  parent: number | null;
  /** Its VRM bone. */
  bone: string | null;
  position: Point;
}

interface Standing {
  /** Such as `+Y`, or `(0.71, 0.00, 0.71)`. */
  up: string;
  facing: string;
  leg_length: number;
  floor: number;
}

export interface RigSummary {
  name: string;
  humanoid: (Standing & { metres_per_unit: number; bones: Record<string, number> }) | null;
  creature: (Standing & { legs: number; chains: Record<string, number[]> }) | null;
  /** Why no humanoid was found. The joints are listed all the same. */
  not_humanoid: string | null;
  joints: JointSummary[];
}

/** What `ikbake inspect --json` prints. */
export interface Inspection {
  format: string;
  is_character: boolean;
  rigs: RigSummary[];
  bvh?: Record<string, unknown>;
  rig_text?: Record<string, unknown>;
  terms?: {
    name: string;
    authors: string[];
    notices: Record<string, string>;
    permissions: Record<string, string>;
    forbids_modification: boolean;
  };
  clips: ClipSummary[];
  errors: Note[];
  warnings: Note[];
}

/** A profile as an object: corrections to one character or source. */
export interface Profile {
  /** The path or the name of the file that it is for. */
  file?: string;
  /** For each VRM bone to correct: a joint's index or name, or `false` to leave the bone out. */
  bones?: Record<string, number | string | false>;
  [table: string]: unknown;
}

export type FaultKind = 'slide' | 'sink' | 'floor' | 'penetration' | 'lost_contact' | 'flip' | 'reach';

export interface Fault {
  kind: FaultKind;
  value: number;
  /** The frame on which it is worst. */
  frame: number;
}

/** How one clip came out. */
export interface BakedClip {
  name: string;
  loop: boolean;
  ground_speed: number | null;
  events: ClipEvent[];
  frames: number;
  residual_cm: number;
  frames_out_of_reach: number;
  slide_cm_per_s: number | null;
  sink_cm: number | null;
  floor_cm: number | null;
  penetration_cm: number | null;
  lost_contact_cm: number | null;
  flip_degrees: number | null;
  faults: Fault[];
  limits_hit: [joint: string, frames: number][];
  pins_missed: { pin: number; frames: [first: number, last: number][]; distance_mm: number }[];
}

export interface BakedFile {
  path: string;
  data: Uint8Array<ArrayBuffer>;
  character: string;
  bytes: number;
  /** Whether some of its clips failed. */
  partial: boolean;
  avatar: boolean;
  clips: BakedClip[];
  dropped: string[];
}

/** What `ikbake bake --json` prints, with the content of each file. */
export interface BakeReport extends Notes {
  outputs: BakedFile[];
}

/** Told how many clips are done. If it throws, the work stops, and the call throws the same. */
export type Progress = (done: number, total: number) => void;

/** One channel of a glTF animation, with linear keys. */
export interface Track {
  /** The index of its node in the character's glTF. */
  node: number;
  path: 'translation' | 'rotation' | 'scale' | 'weights';
  times: Float32Array<ArrayBuffer>;
  values: Float32Array<ArrayBuffer>;
}

/** What one chain reaches for. */
export interface Goal {
  /** Such as `leftFoot`. */
  name: string;
  /** X, Y and Z on each frame, in the file's world. */
  points: Float32Array<ArrayBuffer>;
}

/** Frames on which a node is planted, from `start` up to but not including `end`. */
export interface Contact {
  node: number;
  start: number;
  end: number;
}

/** How a figure stands in the world of its file. */
export interface Orientation {
  up: Point;
  facing: Point;
  /** The level of the floor along `up`. */
  floor: number;
  metres_per_unit: number | null;
  /** The node that carries its body. */
  hips: number;
}

/** One clip on one character, with the keys that a bake of the same job writes. */
export interface Playback {
  /** The character's name, as its output would have it. */
  character: string;
  /** The path of the character's file, or of the source's if it plays on its own rig. */
  file: string;
  /** The clip's index in its source's list. */
  entry: number;
  /** Playbacks that have the same key play on the same {@link Workspace.model}. */
  model_key: string;
  frame_rate: number;
  seconds: number;
  orientation: Orientation;
  /** Its name, its quality and its faults. */
  report: BakedClip;
  tracks: Track[];
  goals: Goal[];
  contacts: Contact[];
}

export interface Played extends Notes {
  clips: Playback[];
}

/** A pose script as it stands after a line. */
export interface Posed {
  /** The whole script as a clip, with its follow chains. Play it on from where it ended before. */
  playback: Playback;
  /** The commands of the last key that were not applied. */
  refusals: Refusal[];
  /** The joints that can be dragged: a humanoid's hands and feet, or the tips of any other rig. */
  handles: { node: number; name: string }[];
}

/** The commands that bring a joint to a point. */
export interface Reach {
  /** A line of a script. It is empty if nothing need turn. */
  commands: string;
  /** How far short of the point the joint stays, in the file's units. */
  residual: number;
}

/** A pose command that was not applied. */
export interface Refusal {
  command: string;
  /** Why, as the command line says it. */
  message: string;
  /** The nearest value that the limit allows, and how far past that the command would go. */
  offer: number | null;
  residual: number | null;
}
