import { useState } from "preact/hooks";

import type { Branch, Section, Tree } from "../api/types";

type Change = (old: Tree | undefined) => Tree | undefined;

export const isBranch = (tree?: Tree): tree is Branch =>
  typeof tree === "object" && tree !== null && !Array.isArray(tree);
const branchOf = (tree?: Tree): Branch => (isBranch(tree) ? tree : {});
const listOf = (tree?: Tree): Tree[] => (Array.isArray(tree) ? tree : []);
const entryOf = (tree: Tree | undefined, key: string) =>
  Object.hasOwn(branchOf(tree), key) ? branchOf(tree)[key] : undefined;

/**
 * A place in a tree of settings. A change leaves the rest of the tree as it was, so a form keeps
 * the settings that it does not show.
 */
export class Slot {
  constructor(
    readonly value: Tree | undefined,
    /** Left out for a slot that is only read. */
    readonly update: (change: Change) => void = () => {},
    /** The section and the keys that lead here, with dots. */
    readonly path = "",
  ) {}

  get given() {
    return this.value !== undefined;
  }
  get text() {
    return typeof this.value === "string" ? this.value : "";
  }
  get keys() {
    return Object.keys(branchOf(this.value));
  }
  /** Of one name or a list of names. */
  get names() {
    return [this.value ?? []].flat().filter((name) => typeof name === "string");
  }

  /** For a control. An empty text removes the setting. */
  get bound() {
    return {
      name: this.path,
      value: this.text,
      onChange: (text: string) => this.set(text || undefined),
    };
  }

  set(value: Tree | undefined) {
    this.update(() => value);
  }

  setNames(names: string[]) {
    this.set(names.length > 1 ? names : names[0]);
  }

  at(key: string): Slot {
    return new Slot(
      entryOf(this.value, key),
      (change) =>
        this.update((old) => {
          const value = change(entryOf(old, key));
          if (value !== undefined) return { ...branchOf(old), [key]: value };
          return Object.fromEntries(Object.entries(branchOf(old)).filter(([name]) => name !== key));
        }),
      `${this.path}.${key}`,
    );
  }

  /** This slot, but removed when its last entry or item is. */
  get pruned(): Slot {
    return new Slot(
      this.value,
      (change) =>
        this.update((old) => {
          const value = change(old);
          return typeof value === "object" && Object.keys(value ?? {}).length === 0
            ? undefined
            : value;
        }),
      this.path,
    );
  }

  get items(): Slot[] {
    return listOf(this.value).map(
      (item, index) =>
        new Slot(
          item,
          (change) =>
            this.update((old) =>
              listOf(old)
                .flatMap((one, at) => (at === index ? [change(one)] : [one]))
                .filter((one) => one !== undefined),
            ),
          `${this.path}.${index}`,
        ),
    );
  }

  insert(index: number, item: Tree) {
    this.update((old) => [...listOf(old).slice(0, index), item, ...listOf(old).slice(index)]);
  }

  /** Keeps the entry's place among the others. */
  rename(from: string, to: string) {
    this.update((old) =>
      Object.fromEntries(
        Object.entries(branchOf(old)).map(([key, value]) => [key === from ? to : key, value]),
      ),
    );
  }
}

export function useSlot(section: Section, initial: Tree): Slot {
  const [value, update] = useState<Tree | undefined>(initial);
  return new Slot(value, update, section);
}

/** `wanted`, with a number after it if that is taken. */
export function freeName(wanted: string, taken: string[]): string {
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = `${wanted}_${number}`;
  return name;
}
