CREATE SCHEMA "search";
--> statement-breakpoint
CREATE TABLE "search"."chores" (
	"name" text PRIMARY KEY NOT NULL,
	"due_at" timestamp with time zone,
	"leased" boolean DEFAULT false NOT NULL,
	"fence" integer DEFAULT 0 NOT NULL,
	"settled_at" bigint DEFAULT 0 NOT NULL,
	"failure" text
);
--> statement-breakpoint
CREATE TABLE "search"."control" (
	"version" bigint DEFAULT 0 NOT NULL,
	"layout" bigint DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE "search"."crawls" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "search"."crawls_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"urls" text[] NOT NULL,
	"scope" text[] NOT NULL,
	"allow_private" text[] NOT NULL,
	"max_pages" integer NOT NULL,
	"max_depth" integer NOT NULL,
	"delay_ms" integer NOT NULL,
	"started_at" timestamp with time zone DEFAULT now() NOT NULL,
	"deadline" timestamp with time zone NOT NULL,
	"pages" integer DEFAULT 0 NOT NULL,
	"found" integer DEFAULT 0 NOT NULL,
	"outcomes" jsonb DEFAULT '{}'::jsonb NOT NULL,
	"ended_by" text,
	"through" bigint,
	"expires_at" timestamp with time zone DEFAULT now() + interval '30 days' NOT NULL
);
--> statement-breakpoint
CREATE TABLE "search"."documents" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "search"."documents_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"hash" "bytea",
	"url" text NOT NULL,
	"title" text NOT NULL,
	"text" text NOT NULL,
	"pack" text NOT NULL,
	"start" integer NOT NULL,
	"bytes" integer NOT NULL,
	"content_type" text NOT NULL,
	"stored_at" timestamp with time zone DEFAULT now() NOT NULL,
	"dropped_after" bigint,
	CONSTRAINT "documents_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
CREATE TABLE "search"."frontier" (
	"crawl_id" bigint NOT NULL,
	"url" text NOT NULL,
	"host" text NOT NULL,
	"priority" integer NOT NULL,
	"position" bigint GENERATED ALWAYS AS IDENTITY (sequence name "search"."frontier_position_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"depth" integer NOT NULL,
	"is_sitemap" boolean DEFAULT false NOT NULL,
	"redirects" integer DEFAULT 0 NOT NULL,
	"attempts" integer DEFAULT 0 NOT NULL,
	"outcome" text,
	"reason" text,
	"expires_at" timestamp with time zone DEFAULT now() + interval '2 days' NOT NULL,
	CONSTRAINT "frontier_crawl_id_url_pk" PRIMARY KEY("crawl_id","url")
);
--> statement-breakpoint
CREATE TABLE "search"."hosts" (
	"host" text PRIMARY KEY NOT NULL,
	"due_at" timestamp with time zone,
	"leased" boolean DEFAULT false NOT NULL,
	"fence" integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE "search"."pages" (
	"url" text PRIMARY KEY NOT NULL,
	"origin" text NOT NULL,
	"depth" integer NOT NULL,
	"hash" "bytea" NOT NULL,
	"etag" text,
	"last_modified" text,
	"robots_tag" text
);
--> statement-breakpoint
CREATE TABLE "search"."segments" (
	"after" bigint PRIMARY KEY NOT NULL,
	"through" bigint NOT NULL,
	"blob" text NOT NULL,
	"bytes" bigint NOT NULL,
	"sha256" text NOT NULL,
	"documents" integer NOT NULL,
	"condemned" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
CREATE INDEX "crawls_running" ON "search"."crawls" USING btree ("deadline") WHERE ended_by is null;--> statement-breakpoint
CREATE INDEX "crawls_through" ON "search"."crawls" USING btree ("through");--> statement-breakpoint
CREATE INDEX "documents_dropped" ON "search"."documents" USING btree ("id","dropped_after") WHERE dropped_after is not null;--> statement-breakpoint
CREATE INDEX "documents_pack" ON "search"."documents" USING btree ("pack");--> statement-breakpoint
CREATE INDEX "frontier_queues" ON "search"."frontier" USING btree ("crawl_id","host","priority","position") WHERE outcome is null;--> statement-breakpoint
CREATE INDEX "frontier_expiry" ON "search"."frontier" USING btree ("expires_at");--> statement-breakpoint
CREATE INDEX "hosts_due" ON "search"."hosts" USING btree ("due_at") WHERE due_at is not null;--> statement-breakpoint
CREATE INDEX "pages_origin" ON "search"."pages" USING btree ("origin");--> statement-breakpoint
CREATE INDEX "pages_hash" ON "search"."pages" USING btree ("hash");