// Undo and redo. A field's own history ends when a script sets its text, and knows nothing of the menus.

const MOST_STEPS = 200;

export class History {
  #past = [];
  #future = [];
  #read;
  #restore;

  /** `read` gives the state of the moment, and `restore` puts one back. */
  constructor(read, restore) {
    this.#read = read;
    this.#restore = restore;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  /** To be called before a change. */
  remember() {
    this.#past = [...this.#past.slice(1 - MOST_STEPS), this.#read()];
    this.#future = [];
  }

  undo() {
    this.#move(this.#past, this.#future);
  }

  redo() {
    this.#move(this.#future, this.#past);
  }

  #move(from, to) {
    if (!from.length) return;
    to.push(this.#read());
    this.#restore(from.pop());
  }
}
