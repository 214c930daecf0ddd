// Draws lines, dots and labels at points of the stage, on a flat canvas over the view.

import type { Vector2, Vector3 } from 'three';

import type { Viewer } from './viewer.ts';

export const COLOURS = { plain: '#e9ebf0', good: '#5fd39a', accent: '#f4b553', goal: '#ff8fd0', dark: '#121419' };

type Place = Vector3 | undefined;

export class Pen {
  readonly canvas = document.createElement('canvas');
  private readonly context = this.canvas.getContext('2d') as CanvasRenderingContext2D;

  constructor(private readonly viewer: Viewer) {}

  clear(): void {
    const { width, height } = this.viewer.renderer.domElement;
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    this.context.resetTransform();
    this.context.clearRect(0, 0, width, height);
    this.context.scale(width / this.viewer.size.x, height / this.viewer.size.y);
  }

  line(from: Place, to: Place, colour: string, width = 1.5): void {
    const [start, end] = [this.viewer.project(from), this.viewer.project(to)];
    if (!start || !end) return;
    this.context.beginPath();
    this.context.moveTo(start.x, start.y);
    this.context.lineTo(end.x, end.y);
    this.stroke(colour, width);
  }

  dot(place: Place, colour: string, radius: number): void {
    if (!this.circle(place, radius)) return;
    this.stroke(COLOURS.dark, 0.5);
    this.context.fillStyle = colour;
    this.context.fill();
  }

  ring(place: Place, colour: string, radius: number): void {
    if (this.circle(place, radius)) this.stroke(colour, 2);
  }

  label(place: Place, text: string): void {
    const at = this.viewer.project(place);
    if (!at) return;
    const { context } = this;
    context.font = '500 12px Inter, system-ui, sans-serif';
    const width = context.measureText(text).width + 16;
    const left = Math.max(0, Math.min(at.x + 14, this.viewer.size.x - width));
    context.beginPath();
    context.roundRect(left, at.y - 32, width, 22, 5);
    context.fillStyle = COLOURS.dark;
    context.fill();
    context.fillStyle = COLOURS.plain;
    context.fillText(text, left + 8, at.y - 17);
  }

  private circle(place: Place, radius: number): Vector2 | undefined {
    const at = this.viewer.project(place);
    this.context.beginPath();
    if (at) this.context.arc(at.x, at.y, radius, 0, 2 * Math.PI);
    return at;
  }

  /** A dark edge keeps it clear on a model of any colour. */
  private stroke(colour: string, width: number): void {
    Object.assign(this.context, { strokeStyle: `${COLOURS.dark}99`, lineWidth: width + 2 }).stroke();
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width }).stroke();
  }
}
