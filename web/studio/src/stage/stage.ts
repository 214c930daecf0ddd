// Joins the viewer to the page's state: what it draws, what lies over it, and what the pointer does.

import { computed, effect, signal } from '@preact/signals';
import { Vector2, Vector3 } from 'three';

import { drawContacts, drawGoals, drawSkeleton } from '../scene/overlays.ts';
import { Pen } from '../scene/pen.ts';
import { Viewer } from '../scene/viewer.ts';
import { time } from '../state/clock.ts';
import { posedKey } from '../state/pose.ts';
import { shown } from '../state/shown.ts';
import { followed, mode, overlays } from '../state/view.ts';
import { boneTool } from './bone-tool.ts';
import { poseTool } from './pose-tool.ts';
import type { Drag, Tool } from './tool.ts';

/** From where each mode first sees its figures. */
const VIEWS = { animate: new Vector3(0.3, 0.2, 1), bones: new Vector3(0, 0.08, 1), pose: new Vector3(0.3, 0.38, 1) };

export class Stage {
  readonly viewer = new Viewer();
  /** Counts drawings, for whatever has to move with them. */
  readonly drawings = signal(0);
  private readonly pen = new Pen(this.viewer);
  private readonly pointer = signal<Vector2 | null>(null);
  private readonly tools: Partial<Record<string, Tool>> = { bones: boneTool(this.viewer), pose: poseTool(this.viewer) };

  mount(element: HTMLElement): void {
    const { viewer, pen } = this;
    pen.canvas.style.pointerEvents = 'none';
    element.append(viewer.renderer.domElement, pen.canvas);
    new ResizeObserver(() => viewer.resize(element.clientWidth, element.clientHeight)).observe(element);
    viewer.onDrawn = () => this.drawings.value++;

    const figures = computed(() => shown.value.flatMap(({ figure }) => figure ?? []));
    effect(() => {
      const one = shown.value.find(({ key }) => key === followed.value)?.figure;
      viewer.show({
        figures: figures.value,
        followed: one,
        time: time.value,
        spread: mode.value !== 'animate',
        held: mode.value === 'bones',
      });
    });
    effect(() => {
      void [mode.value, posedKey.value];
      this.resetCamera();
    });
    effect(() => {
      void this.drawings.value;
      element.classList.toggle('over-joint', this.drawOverlays());
    });
    this.listen(element);
  }

  resetCamera(): void {
    followed.value = null;
    this.viewer.camera.reset(VIEWS[mode.peek()].clone().normalize());
  }

  /** Returns whether the pointer is on something that it can press. */
  private drawOverlays(): boolean {
    const { pen } = this;
    pen.clear();
    for (const { figure, playback } of shown.peek()) {
      if (!figure || !playback) continue;
      if (overlays.skeleton.value) drawSkeleton(pen, figure);
      if (overlays.goals.value) drawGoals(pen, figure, playback, time.peek());
      if (overlays.contacts.value) drawContacts(pen, figure, playback, time.peek());
    }
    return this.tools[mode.value]?.draw(pen, this.pointer.value) ?? false;
  }

  private listen(element: HTMLElement): void {
    let drag: Drag | undefined;
    const pixelOf = (event: PointerEvent): Vector2 => {
      const { left, top } = element.getBoundingClientRect();
      return new Vector2(event.clientX - left, event.clientY - top);
    };
    const press = (event: PointerEvent): void => {
      drag = event.button === 0 ? this.tools[mode.value]?.press(pixelOf(event)) : undefined;
      if (!drag) return;
      event.stopPropagation();
      element.setPointerCapture(event.pointerId);
    };
    // Captured, so that a tool comes before the camera's controls on the canvas within.
    element.addEventListener('pointerdown', press, { capture: true });
    element.addEventListener('pointermove', (event) => {
      drag?.move?.(pixelOf(event));
      this.pointer.value = pixelOf(event);
    });
    element.addEventListener('pointerleave', () => (this.pointer.value = null));
    const release = (): void => {
      drag?.release?.();
      drag = undefined;
      this.drawings.value++;
    };
    element.addEventListener('pointerup', release);
    element.addEventListener('pointercancel', release);
  }
}
