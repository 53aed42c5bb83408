CREATE SCHEMA "feed";
--> statement-breakpoint
CREATE TABLE "feed"."blocks" (
	"user_id" bigint NOT NULL,
	"other_id" bigint NOT NULL,
	CONSTRAINT "blocks_user_id_other_id_pk" PRIMARY KEY("user_id","other_id")
);
--> statement-breakpoint
CREATE TABLE "feed"."celebrities" (
	"id" bigint PRIMARY KEY NOT NULL,
	"since_id" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "feed"."clock" (
	"last_id" bigint DEFAULT 0 NOT NULL,
	"last_pulled_id" bigint DEFAULT 0 NOT NULL,
	"redis" text DEFAULT '' NOT NULL,
	"redis_changes" integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE "feed"."follows" (
	"user_id" bigint NOT NULL,
	"other_id" bigint NOT NULL,
	CONSTRAINT "follows_user_id_other_id_pk" PRIMARY KEY("user_id","other_id")
);
--> statement-breakpoint
CREATE TABLE "feed"."likes" (
	"user_id" bigint NOT NULL,
	"post_id" bigint NOT NULL,
	CONSTRAINT "likes_user_id_post_id_pk" PRIMARY KEY("user_id","post_id")
);
--> statement-breakpoint
CREATE TABLE "feed"."mentions" (
	"user_id" bigint NOT NULL,
	"post_id" bigint NOT NULL,
	CONSTRAINT "mentions_user_id_post_id_pk" PRIMARY KEY("user_id","post_id")
);
--> statement-breakpoint
CREATE TABLE "feed"."mutes" (
	"user_id" bigint NOT NULL,
	"other_id" bigint NOT NULL,
	CONSTRAINT "mutes_user_id_other_id_pk" PRIMARY KEY("user_id","other_id")
);
--> statement-breakpoint
CREATE TABLE "feed"."pending" (
	"post_id" bigint PRIMARY KEY NOT NULL,
	"author_id" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "feed"."people" (
	"id" bigint PRIMARY KEY NOT NULL,
	"followers" integer DEFAULT 0 NOT NULL,
	"version" integer DEFAULT 0 NOT NULL,
	"changed_by" "xid8" DEFAULT pg_current_xact_id() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "feed"."posts" (
	"id" bigint PRIMARY KEY NOT NULL,
	"author_id" bigint NOT NULL,
	"likes" integer DEFAULT 0 NOT NULL,
	"pushed" boolean NOT NULL,
	"text" text,
	"mentions" json
);
--> statement-breakpoint
CREATE INDEX "blocks_reversed" ON "feed"."blocks" USING btree ("other_id","user_id");--> statement-breakpoint
CREATE INDEX "celebrities_since" ON "feed"."celebrities" USING btree ("since_id");--> statement-breakpoint
CREATE INDEX "follows_reversed" ON "feed"."follows" USING btree ("other_id","user_id");--> statement-breakpoint
CREATE INDEX "mutes_reversed" ON "feed"."mutes" USING btree ("other_id","user_id");--> statement-breakpoint
CREATE INDEX "posts_of_author" ON "feed"."posts" USING btree ("author_id","id") WHERE text is not null;