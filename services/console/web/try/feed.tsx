// Read and post. Each post says whether it was pushed to this timeline or pulled into it.
import { api } from "@casebook/feed/api";
import { useState } from "react";
import { Card, Choice } from "../parts/card.tsx";
import { Field, Form } from "../parts/form.tsx";
import { Paged } from "../parts/paged.tsx";
import type { TryProps } from "../study/try.tsx";
import { Following } from "./feed/following.tsx";
import { PostItem } from "./feed/post.tsx";

const TIMELINES = ["Home", "Mine", "Mentions"] as const;

export default function Feed({ actor, operator }: TryProps) {
  const [timeline, setTimeline] = useState<(typeof TIMELINES)[number]>("Home");
  const [revision, setRevision] = useState(0);
  const reload = () => setRevision((last) => last + 1);

  function load(query: { limit: number; cursor?: string }) {
    if (timeline === "Mine") return actor.call(api.postsOf, { params: { userId: actor.user.id }, query });
    return actor.call(timeline === "Home" ? api.home : api.mentions, { query });
  }

  return (
    <>
      <Card
        title={`${actor.user.handle}'s feed`}
        hint="A post is pushed to each follower's timeline when it is written. A famous author's is not: each reader pulls it."
      >
        <Form
          button="Post"
          onSubmit={({ text = "" }) => actor.call(api.createPost, { body: { text } }).then(reload)}
        >
          <Field label="What is happening?" name="text" />
        </Form>
        <div className="row">
          <Choice label="Timeline" options={TIMELINES} value={timeline} onChange={setTimeline} />
          <button type="button" onClick={reload}>
            Refresh
          </button>
        </div>
        <Paged
          name={[actor.key, timeline]}
          revision={revision}
          load={load}
          empty="No posts here yet. Write one, or follow alice."
        >
          {(post, refresh) => <PostItem key={post.id} actor={actor} post={post} onChange={refresh} />}
        </Paged>
      </Card>
      <Following actor={actor} operator={operator} onChange={reload} />
    </>
  );
}
