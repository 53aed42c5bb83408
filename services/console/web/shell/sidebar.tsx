// The way to every page. On a phone it folds into a bar.
import { SIGN_IN_PAGE } from "@casebook/accounts/api";
import { Activity, BookOpen, Braces, CircleUser, Menu, Moon, Sun } from "lucide-react";
import { type ReactNode, type SubmitEvent, useState } from "react";
import { Link, useLocation } from "wouter";
import { useRunning, useStudies } from "./calls.ts";
import logo from "./logo.svg";
import { useSignedIn } from "./session.ts";
import { chosenTheme, useTheme } from "./theme.ts";
import "../styles/sidebar.css";

export function Sidebar() {
  const [path, navigate] = useLocation();
  const [openAt, setOpenAt] = useState<string>();
  const [studies, running, signedIn] = [useStudies().data?.items, useRunning(), useSignedIn()];
  const other = useTheme() === "dark" ? "light" : "dark";
  const isOpen = openAt === path;

  function search(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    navigate(`/search?${new URLSearchParams({ q: String(new FormData(event.currentTarget).get("q")) })}`);
    event.currentTarget.reset();
    setOpenAt(undefined);
  }

  const item = (href: string, icon: ReactNode, label: string) => (
    <Link
      key={href}
      href={href}
      onClick={() => setOpenAt(undefined)}
      aria-current={path === href || path.startsWith(`${href}/`) ? "page" : undefined}
    >
      {icon}
      <span>{label}</span>
    </Link>
  );

  return (
    <header className="sidebar" data-open={isOpen}>
      <div className="brand">
        <Link href="/">
          <img src={logo} alt="" /> Casebook
        </Link>
        <button
          type="button"
          className="icon"
          aria-label={`Use the ${other} theme`}
          onClick={() => chosenTheme.set(other)}
        >
          {other === "dark" ? <Moon /> : <Sun />}
        </button>
        <button
          type="button"
          className="icon menu"
          aria-label="Menu"
          aria-expanded={isOpen}
          onClick={() => setOpenAt(isOpen ? undefined : path)}
        >
          <Menu />
        </button>
      </div>
      <nav aria-label="Pages">
        <form className="field" onSubmit={search}>
          <input
            name="q"
            type="search"
            aria-label="Search Casebook"
            placeholder="Search"
            required
            autoComplete="off"
          />
        </form>
        {item("/", <Activity />, signedIn?.operator ? "Map" : "Home")}
        <p>Case studies</p>
        {studies?.map(({ name, title, service }) => {
          const isDown = running && service && !running.includes(service);
          const dot = isDown ? (
            <i className="dot off" role="img" aria-label="Not running:" />
          ) : (
            <i className="dot" />
          );
          return item(`/studies/${name}`, dot, title);
        })}
        <p>Look up</p>
        {item("/manual", <BookOpen />, "Manual")}
        {item("/reference", <Braces />, "API reference")}
        <hr />
        {item(signedIn ? "/devices" : SIGN_IN_PAGE, <CircleUser />, signedIn?.own.user.handle ?? "Sign in")}
      </nav>
    </header>
  );
}
