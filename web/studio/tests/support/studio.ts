// The studio as a user works it.

import { copyFileSync, readFileSync } from 'node:fs';
import path from 'node:path';

import type { Locator, Page } from '@playwright/test';
import type { Camera, Object3D, Scene } from 'three';

export type Point = [number, number, number];

/** What three.js tells its own developer tools, which lets a test see the stage with no hook in the page. */
interface Observed {
  scene: Scene;
  camera: Camera;
  drawings: number;
}

interface StageFigure extends Object3D {
  model: { nodes: Object3D[]; names: string[]; gltf: { scene: Object3D } };
}

declare global {
  interface Window {
    observed: Observed;
    figures: () => StageFigure[];
  }
}

function observe(): void {
  const tools = new EventTarget();
  tools.addEventListener('observe', (event) => {
    const scene = (event as CustomEvent<Scene>).detail;
    if (!scene.isScene) return;
    scene.onAfterRender = (_renderer, _scene, camera) => {
      window.observed = { scene, camera, drawings: (window.observed?.drawings ?? 0) + 1 };
    };
  });
  const figures = (): Object3D[] => window.observed.scene.children.filter((child) => 'model' in child);
  Object.assign(window, { __THREE_DEVTOOLS__: tools, figures });
}

export class Studio {
  constructor(
    readonly page: Page,
    /** Where downloads are saved. */
    readonly folder: string,
  ) {}

  async open(url: string): Promise<void> {
    await this.page.addInitScript(observe);
    await this.page.goto(url);
    await this.settled();
  }

  /** Waits until no work is left, and the stage has been drawn for the last time. */
  async settled(): Promise<void> {
    await this.page.waitForFunction(
      async () => {
        const frame = (): Promise<unknown> => new Promise(requestAnimationFrame);
        const isIdle = (): boolean => document.querySelector('main[aria-busy=false] [aria-label=Play]') !== null;
        for (;;) {
          await frame();
          const [wasIdle, before] = [isIdle(), window.observed?.drawings];
          await frame();
          await frame();
          if (wasIdle && isIdle() && before === window.observed?.drawings) return true;
        }
      },
      undefined,
      { timeout: 300_000 },
    );
  }

  /** Drops files and folders from the disk, as the operating system would. */
  async startDrop(...files: string[]): Promise<void> {
    const session = await this.page.context().newCDPSession(this.page);
    const dropped = await this.page.evaluateHandle(() => ({
      done: new Promise((done) => addEventListener('drop', done, { once: true })),
    }));
    for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
      await session.send('Input.dispatchDragEvent', {
        type,
        x: 640,
        y: 300,
        data: { items: [], files, dragOperationsMask: 1 },
      });
    }
    await dropped.evaluate(async ({ done }) => void (await done));
  }

  async drop(...files: string[]): Promise<void> {
    await this.startDrop(...files);
    await this.settled();
  }

  /** Copies a file to where the downloads go, so that a job file finds it. */
  copy(file: string, name = path.basename(file)): string {
    const copy = path.join(this.folder, name);
    copyFileSync(file, copy);
    return copy;
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole('button', { name, exact: true });
  }

  region(name: string): Locator {
    return this.page.getByRole('region', { name, exact: true });
  }

  get clips(): Locator {
    return this.page.getByRole('listbox', { name: 'Clips' }).getByRole('option');
  }

  get timeline(): Locator {
    return this.page.getByRole('slider', { name: 'Frame', exact: true });
  }

  async click(name: string | RegExp): Promise<void> {
    await this.button(name).click();
    await this.settled();
  }

  /** Presses a button that downloads something, and returns the path of the saved file. */
  async save(button: string | RegExp): Promise<string> {
    const [download] = await Promise.all([
      this.page.waitForEvent('download', { timeout: 300_000 }),
      this.button(button).click(),
    ]);
    // A baked file is named after its character, which a job file still needs.
    const name = download.suggestedFilename();
    const file = path.join(this.folder, name.endsWith('.toml') ? '' : 'downloads', name);
    await download.saveAs(file);
    return file;
  }

  /** Downloads what is chosen, and its job file. */
  async download(format = 'glb'): Promise<{ file: string; data: Buffer; job: string }> {
    await this.button('Download').click();
    await this.page.getByLabel('Format').selectOption(format);
    const file = await this.save('Bake and download');
    const job = await this.save('job.toml');
    await this.button('Close').click();
    return { file, data: readFileSync(file), job };
  }

  figureCount(): Promise<number> {
    return this.page.evaluate(() => window.figures().length);
  }

  /** Where each node of a figure is drawn, by its name and in its file's world. Figures are counted from the left. */
  async pose(figure: number): Promise<Record<string, Point>> {
    await this.settled();
    return this.page.evaluate((index) => {
      const { nodes, names, gltf } = (window.figures().at(index) as StageFigure).model;
      const place = (node: Object3D): Point =>
        gltf.scene.worldToLocal(node.getWorldPosition(node.position.clone())).toArray();
      return Object.fromEntries(nodes.map((node, at) => [names[at] ?? '', place(node)]));
    }, figure);
  }

  /** Where in the page a figure's node is seen. */
  async pixel(figure: number, name: string): Promise<[number, number]> {
    await this.settled();
    return this.page.evaluate(
      ([index, name]): [number, number] => {
        const { nodes, names } = (window.figures().at(index) as StageFigure).model;
        const node = nodes[names.indexOf(name)] as Object3D;
        const { x, y } = node.getWorldPosition(node.position.clone()).project(window.observed.camera);
        const view = (document.querySelector('.view') as Element).getBoundingClientRect();
        return [view.left + ((1 + x) * view.width) / 2, view.top + ((1 - y) * view.height) / 2];
      },
      [figure, name] as const,
    );
  }
}
