// Whom the actor follows, and how each one's next post will reach them.
import { api as accounts, type User } from "@casebook/accounts/api";
import { api } from "@casebook/feed/api";
import { useState } from "react";
import { Card } from "../../parts/card.tsx";
import { Action, Field, Form } from "../../parts/form.tsx";
import { counted } from "../../parts/formats.ts";
import { Paged } from "../../parts/paged.tsx";
import { useAnswer, useSelf } from "../../shell/calls.ts";
import type { TryProps } from "../../study/try.tsx";
import { Delivery } from "./post.tsx";

export function Following({ actor, operator, onChange }: TryProps & { onChange(): void }) {
  const [revision, setRevision] = useState(0);
  function changed() {
    setRevision((last) => last + 1);
    onChange();
  }

  async function follow({ handle = "" }: Record<string, string>) {
    const { id } = await actor.quietly.call(accounts.findUser, { params: { handle } });
    await actor.call(api.follows.add, { params: { userId: id } });
    changed();
  }

  return (
    <Card title="Following">
      <Paged
        name={[actor.key, "following"]}
        revision={revision}
        load={(query) => actor.quietly.call(api.follows.list, { query })}
        empty="No one yet."
      >
        {(user) => <Followed key={user.id} {...{ actor, operator, user }} onChange={changed} />}
      </Paged>
      <Form button="Follow" onSubmit={follow}>
        <Field label="Handle" name="handle" autoCapitalize="none" />
      </Form>
    </Card>
  );
}

function Followed({ actor, operator, user, onChange }: TryProps & { user: User; onChange(): void }) {
  const self = useSelf();
  const params = { userId: user.id };
  const { data: profile, mutate } = useAnswer(actor.quietly, api.getProfile, { params });
  const isPulled = profile?.delivery === "pulled";
  const switchOver = () =>
    self.call(isPulled ? api.pullIfFamous : api.alwaysPull, { params }).then(() => mutate());
  return (
    <li className="row">
      <span className="grow">
        <strong>{user.handle}</strong> <small>{profile && counted(profile.followers, "follower")}</small>
      </span>
      {profile && <Delivery of={profile.delivery} />}
      {operator && <Action run={switchOver}>{isPulled ? "Push instead" : "Pull instead"}</Action>}
      <Action
        label={`Unfollow ${user.handle}`}
        run={() => actor.call(api.follows.remove, { params }).then(onChange)}
      >
        Unfollow
      </Action>
    </li>
  );
}
