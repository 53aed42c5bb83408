// Waits for a quorum, and not for the slowest.

/** Resolves as soon as the answers so far are enough, or with nothing once all are in. Undefined is no answer. */
export function firstEnough<Answer>(
  pending: Promise<Answer | undefined>[],
  isEnough: (answers: Answer[]) => boolean,
): Promise<Answer[] | undefined> {
  return new Promise((resolve, reject) => {
    const answers: Answer[] = [];
    let left = pending.length;
    const hear = (answer: Answer | undefined) => {
      if (answer !== undefined && answers.push(answer) && isEnough(answers)) resolve([...answers]);
      if (--left === 0) resolve(undefined);
    };
    for (const one of pending) one.then(hear, reject);
  });
}
