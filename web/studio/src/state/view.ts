// What the page is showing.

import { signal } from '@preact/signals';

export type Mode = 'animate' | 'bones' | 'pose';

export const mode = signal<Mode>('animate');
export const dialog = signal<'download' | 'keys' | null>(null);
export const overlays = { skeleton: signal(false), goals: signal(false), contacts: signal(false) };
/** The key of the one figure that the camera follows. With none, it follows them all. */
export const followed = signal<string | null>(null);
