import { api, type Post } from "@casebook/feed/api";
import { Heart, Trash2 } from "lucide-react";
import { colourOf } from "../../parts/colours.ts";
import { Action } from "../../parts/form.tsx";
import { ago } from "../../parts/formats.ts";
import type { Actor } from "../../shell/calls.ts";

export const Delivery = ({ of }: { of: Post["delivery"] }) => (
  <span className={`badge ${of === "pushed" ? "ok" : "warn"}`}>{of}</span>
);

export function PostItem({ actor, post, onChange }: { actor: Actor; post: Post; onChange(): unknown }) {
  const { id, author, text, createdAt, delivery, likes, liked } = post;
  const params = { id };
  return (
    <li className="post">
      <i
        className="avatar"
        aria-hidden="true"
        data-initial={author.handle[0]}
        style={{ background: colourOf(author.handle.charCodeAt(0)) }}
      />
      <div className="grow">
        <div className="row">
          <strong>{author.handle}</strong>
          <small className="grow">{ago(createdAt)}</small>
          <Delivery of={delivery} />
          <Action
            className="icon"
            label={`Like ${likes}`}
            pressed={liked}
            run={() => actor.call(liked ? api.unlike : api.like, { params }).then(onChange)}
          >
            <Heart /> {likes}
          </Action>
          {author.id === actor.user.id && (
            <Action
              className="icon"
              label="Delete this post"
              run={() => actor.call(api.deletePost, { params }).then(onChange)}
            >
              <Trash2 />
            </Action>
          )}
        </div>
        <p className="text" dir="auto">
          {text}
        </p>
      </div>
    </li>
  );
}
