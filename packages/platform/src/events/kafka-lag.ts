// How far each consumer group is behind. The broker is asked, not the consumers: lag matters most when they are dead.
import type { Admin } from "kafkajs";
import { until } from "../flow/index.ts";
import type { TopicReport } from "./log.ts";

const total = (numbers: number[]) => numbers.reduce((sum, number) => sum + number, 0);

/** A topic is listed a moment before its partitions have leaders, and kafkajs's own wait for them races with KRaft. */
export const offsetsOnceLed = (admin: Admin, topic: string) =>
  until(`the leaders of ${topic}`, () => admin.fetchTopicOffsets(topic).catch(() => undefined), 5000);

export async function reportTopics(admin: Admin, prefix: string): Promise<TopicReport[]> {
  const ours = (names: string[]) => names.filter((name) => name.startsWith(prefix));
  const groupIds = ours((await admin.listGroups()).groups.map(({ groupId }) => groupId));
  const groups = await Promise.all(
    groupIds.map(async (groupId) => ({ groupId, committed: await admin.fetchOffsets({ groupId }) })),
  );

  const reports: TopicReport[] = [];
  for (const topic of ours(await admin.listTopics())) {
    const ends = await offsetsOnceLed(admin, topic);
    reports.push({
      name: topic.slice(prefix.length),
      published: total(ends.map(({ high }) => Number(high))),
      groups: groups.flatMap(({ groupId, committed }) => {
        const offsets = committed.find((other) => other.topic === topic)?.partitions;
        if (!offsets) return [];
        const lags = ends.map(({ partition, low, high }) => {
          const offset = offsets.find((other) => other.partition === partition)?.offset ?? low;
          return Math.max(0, Number(high) - Math.max(Number(offset), Number(low)));
        });
        return { name: groupId.slice(prefix.length), lag: total(lags) };
      }),
    });
  }
  return reports;
}
