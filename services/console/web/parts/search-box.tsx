// A box that suggests as one types, from autocomplete if that is running, and can be worked by keyboard.
import { api } from "@casebook/autocomplete/api";
import { type KeyboardEvent, useEffect, useId, useState } from "react";
import { type Caller, useAnswer, useRunning } from "../shell/calls.ts";
import { Field } from "./form.tsx";
import { amount } from "./formats.ts";
import { Failure } from "./states.tsx";
import "../styles/try.css";

interface Props {
  caller: Caller;
  /** What was last searched for, if that can change from elsewhere. */
  searched?: string;
  /** Suggests only while something is being typed, to leave room for results. */
  folds?: boolean;
  onSearch(text: string): void;
}

export function SearchBox({ caller, searched = "", folds, onSearch }: Props) {
  const id = useId();
  const [{ q, active, isTyping }, setBox] = useState({ q: searched, active: -1, isTyping: false });
  useEffect(() => setBox({ q: searched, active: -1, isTyping: false }), [searched]);
  const isOpen = useRunning()?.includes("autocomplete") && (!folds || (isTyping && q !== ""));
  const { data, error } = useAnswer(caller, api.suggest, isOpen ? { query: { q } } : null, {
    keepPreviousData: true,
  });
  const items = (isOpen && data?.items) || [];

  function search(text: string) {
    setBox({ q: text, active: -1, isTyping: false });
    onSearch(text);
  }

  function onKeyDown(event: KeyboardEvent) {
    // While an input method composes, these keys are its own.
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Enter") search(items[active]?.text ?? q);
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    const step = event.key === "ArrowDown" ? 1 : -1;
    setBox({ q, active: Math.max(-1, Math.min(items.length - 1, active + step)), isTyping });
  }

  return (
    <>
      <Field
        label="Search for"
        role="combobox"
        aria-autocomplete="list"
        aria-controls={id}
        aria-expanded={items.length > 0}
        aria-activedescendant={items[active] && `${id}-${active}`}
        value={q}
        onChange={({ target }) => setBox({ q: target.value, active: -1, isTyping: true })}
        onKeyDown={onKeyDown}
      />
      {error && <Failure error={error} />}
      <div
        id={id}
        className="suggestions"
        role="listbox"
        aria-label="Suggestions"
        hidden={items.length === 0}
      >
        {items.map(({ text, score }, i) => (
          <button
            key={text}
            type="button"
            id={`${id}-${i}`}
            role="option"
            aria-selected={i === active}
            tabIndex={-1}
            onClick={() => search(text)}
          >
            <span>{text}</span> <small>{amount(score)}</small>
          </button>
        ))}
      </div>
      {!folds && data && items.length === 0 && (
        <p className="empty">Nothing starts like that. Press Enter to search for it.</p>
      )}
    </>
  );
}
