/** The commands of a lab's terminal, which are the actions of its controls as words. */

import type { Action } from "../../generated/page-types.ts";
import type { ActionName } from "../../timeline/action-recorder.ts";

/** One thing that a lab's controls can do. */
export interface Command {
  action: ActionName;
  /** The names that follow the action. */
  names: string[];
  /** What it acts on, in the author's words. */
  label: string;
  /** An exit that need not be typed. */
  exit?: string;
  /** The range of the number that it takes, if it takes one. */
  number?: { least: number; most: number; isWhole: boolean };
  /** The only values that it takes, with their words. */
  choices?: [word: string, value: number][];
}

const OWN_WORDS = ["help", "clear"];

/** Returns the action and the arguments that a line asks for. Throws an Error that says what could be typed. */
export function parseCommand(line: string, commands: Command[]): [ActionName, Action["args"]] {
  const words = wordsOf(line);
  // A label of one word will do for a name.
  const labelled = commands.find(({ names, label }) => names.length === 1 && isSame(label, words[1]));
  if (labelled && !commands.some(({ names: [name = ""] }) => isSame(name, words[1])))
    words.splice(1, 1, ...labelled.names);
  const fitting = commands.filter((each) => startsWith(words, openingOf(each)));
  // Names that differ only in their letter case are told apart by it.
  const command =
    fitting.find(({ names }) => names.every((name, at) => name === words[at + 1])) ?? fitting[0];
  if (!command) {
    let known = 0;
    while (known < words.length && wordsAfter(words.slice(0, known + 1), commands).length > 0) known++;
    const wanted = wordsAfter(words.slice(0, known), commands).join(", ");
    const before = words.slice(0, known).join(" ");
    if (known === 0) throw new Error(`There is no command “${words[0]}”. Try one of: ${wanted}.`);
    const instead = known < words.length ? `, not “${words[known]}”` : "";
    throw new Error(`After “${before}” comes one of: ${wanted}${instead}.`);
  }
  const { action, names, exit, number, choices } = command;
  const [last, ...surplus] = words.slice(1 + names.length);
  const misuse = new Error(`Write it as: ${usageOf(command)}`);
  if (surplus.length > 0) throw misuse;
  if (choices) {
    const choice = choices.find(([word, value]) => isSame(word, last) || value === numberIn(last ?? ""));
    if (!choice) throw misuse;
    return [action, [...names, choice[1]]];
  }
  if (!number) {
    if (last !== undefined && !isSame(last, exit)) throw misuse;
    return [action, exit ? [...names, exit] : names];
  }
  const value = numberIn(last ?? "");
  if (value === undefined || value < number.least || value > number.most) throw misuse;
  if (number.isWhole && !Number.isInteger(value)) throw misuse;
  return [action, [...names, value]];
}

/** Returns the words that could stand where the last word of a line is being typed. */
export function completions(line: string, commands: Command[]): string[] {
  const words = (line.split(";").at(-1) ?? "").trimStart().split(/\s+/);
  const begun = words.pop()?.toLowerCase() ?? "";
  return wordsAfter(words, commands).filter((word) => word.toLowerCase().startsWith(begun));
}

/** Returns how a command is written. */
export function usageOf(command: Command): string {
  const { number, choices } = command;
  const range =
    number && `<${number.isWhole ? "a whole number" : "a number"} from ${number.least} to ${number.most}>`;
  return [...openingOf(command), choices?.map(([word]) => word).join("|") ?? range ?? []].flat().join(" ");
}

export function wordsOf(line: string): string[] {
  return line.split(/\s+/).filter(Boolean);
}

function wordsAfter(words: string[], commands: Command[]): string[] {
  const phrases = commands.flatMap((command) =>
    (command.choices ?? [[]]).map(([choice]) => [...openingOf(command), choice ?? []].flat()),
  );
  const all = [...phrases, ...OWN_WORDS.map((word) => [word])];
  return [
    ...new Set(all.flatMap((phrase) => (startsWith(phrase, words) ? (phrase[words.length] ?? []) : []))),
  ];
}

function openingOf({ action, names }: Command): string[] {
  return [action, ...names];
}

function startsWith(words: string[], opening: string[]): boolean {
  return opening.every((word, position) => isSame(word, words[position]));
}

function isSame(word: string, other: string | undefined): boolean {
  return word.toLowerCase() === other?.toLowerCase();
}

function numberIn(word: string): number | undefined {
  return /^-?(\d+\.?\d*|\.\d+)$/.test(word) ? Number(word) : undefined;
}
