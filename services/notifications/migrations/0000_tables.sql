CREATE SCHEMA "notifications";
--> statement-breakpoint
CREATE TABLE "notifications"."codes" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "notifications"."codes_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"contact_id" bigint NOT NULL,
	"user_id" bigint NOT NULL,
	"address" text NOT NULL,
	"code" text NOT NULL,
	"guesses" integer DEFAULT 0 NOT NULL,
	"expires_at" timestamp with time zone DEFAULT now() + interval '1 hour' NOT NULL
);
--> statement-breakpoint
CREATE TABLE "notifications"."contacts" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "notifications"."contacts_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"user_id" bigint NOT NULL,
	"channel" text NOT NULL,
	"address" text NOT NULL,
	"keys" json,
	"verified" boolean NOT NULL,
	"sandboxed" boolean NOT NULL
);
--> statement-breakpoint
CREATE TABLE "notifications"."deliveries" (
	"id" uuid PRIMARY KEY NOT NULL,
	"message_id" uuid NOT NULL,
	"user_id" bigint NOT NULL,
	"contact_id" bigint NOT NULL,
	"channel" text NOT NULL,
	"state" text DEFAULT 'queued' NOT NULL,
	"failures" integer DEFAULT 0 NOT NULL,
	"history" jsonb DEFAULT '[]'::jsonb NOT NULL,
	"due_at" timestamp with time zone,
	"leased" boolean DEFAULT false NOT NULL,
	"fence" integer DEFAULT 0 NOT NULL,
	"expires_at" timestamp with time zone DEFAULT now() + interval '90 days' NOT NULL
);
--> statement-breakpoint
CREATE TABLE "notifications"."faults" (
	"address" text PRIMARY KEY NOT NULL,
	"failure_rate" double precision NOT NULL,
	"permanent" boolean NOT NULL,
	"retry_after_seconds" integer
);
--> statement-breakpoint
CREATE TABLE "notifications"."inboxes" (
	"user_id" bigint PRIMARY KEY NOT NULL,
	"last_seq" bigint NOT NULL,
	"tokens" double precision NOT NULL,
	"filled_at" timestamp with time zone DEFAULT now() NOT NULL,
	"granted" integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE "notifications"."keys" (
	"vapid" "bytea" NOT NULL,
	"links" "bytea" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "notifications"."messages" (
	"id" uuid PRIMARY KEY NOT NULL,
	"user_id" bigint NOT NULL,
	"seq" bigint,
	"sender_id" bigint,
	"kind" text NOT NULL,
	"subject" text NOT NULL,
	"body" text NOT NULL,
	"url" text,
	"channels" text[] NOT NULL,
	"sent_at" timestamp with time zone DEFAULT now() NOT NULL,
	"opened_at" timestamp with time zone,
	"clicked_at" timestamp with time zone,
	"expires_at" timestamp with time zone DEFAULT now() + interval '90 days' NOT NULL
);
--> statement-breakpoint
CREATE TABLE "notifications"."opt_outs" (
	"user_id" bigint NOT NULL,
	"channel" text NOT NULL,
	"kind" text NOT NULL,
	CONSTRAINT "opt_outs_user_id_channel_kind_pk" PRIMARY KEY("user_id","channel","kind")
);
--> statement-breakpoint
CREATE TABLE "notifications"."quiet_hours" (
	"user_id" bigint PRIMARY KEY NOT NULL,
	"starts" text NOT NULL,
	"ends" text NOT NULL,
	"time_zone" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "notifications"."received" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "notifications"."received_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"user_id" bigint,
	"channel" text NOT NULL,
	"address" text NOT NULL,
	"delivery_id" uuid NOT NULL,
	"subject" text NOT NULL,
	"text" text NOT NULL,
	"raw" text NOT NULL,
	"at" timestamp with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp with time zone DEFAULT now() + interval '1 day' NOT NULL
);
--> statement-breakpoint
CREATE TABLE "notifications"."schedules" (
	"id" uuid PRIMARY KEY NOT NULL,
	"send_at" timestamp with time zone NOT NULL,
	"draft" json NOT NULL
);
--> statement-breakpoint
CREATE TABLE "notifications"."senders" (
	"user_id" bigint PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "notifications"."templates" (
	"name" text PRIMARY KEY NOT NULL,
	"subject" text NOT NULL,
	"body" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "notifications"."told" (
	"user_id" bigint NOT NULL,
	"conversation_id" bigint NOT NULL,
	"seq" bigint NOT NULL,
	"expires_at" timestamp with time zone DEFAULT now() + interval '8 days' NOT NULL,
	CONSTRAINT "told_user_id_conversation_id_pk" PRIMARY KEY("user_id","conversation_id")
);
--> statement-breakpoint
CREATE INDEX "codes_of_user" ON "notifications"."codes" USING btree ("user_id");--> statement-breakpoint
CREATE INDEX "codes_of_address" ON "notifications"."codes" USING btree ("address");--> statement-breakpoint
CREATE UNIQUE INDEX "contacts_of_user" ON "notifications"."contacts" USING btree ("user_id","address");--> statement-breakpoint
CREATE INDEX "deliveries_due" ON "notifications"."deliveries" USING btree ("channel","due_at") WHERE due_at is not null;--> statement-breakpoint
CREATE INDEX "deliveries_of_message" ON "notifications"."deliveries" USING btree ("message_id");--> statement-breakpoint
CREATE INDEX "deliveries_waiting" ON "notifications"."deliveries" USING btree ("user_id") WHERE state = 'waiting';--> statement-breakpoint
CREATE INDEX "deliveries_dead" ON "notifications"."deliveries" USING btree ("id") WHERE state = 'dead';--> statement-breakpoint
CREATE INDEX "deliveries_expiry" ON "notifications"."deliveries" USING btree ("expires_at");--> statement-breakpoint
CREATE UNIQUE INDEX "messages_inbox" ON "notifications"."messages" USING btree ("user_id","seq");--> statement-breakpoint
CREATE INDEX "messages_expiry" ON "notifications"."messages" USING btree ("expires_at");--> statement-breakpoint
CREATE INDEX "received_of_user" ON "notifications"."received" USING btree ("user_id","id");--> statement-breakpoint
CREATE INDEX "received_expiry" ON "notifications"."received" USING btree ("expires_at");--> statement-breakpoint
CREATE INDEX "schedules_by_time" ON "notifications"."schedules" USING btree ("send_at","id");--> statement-breakpoint
CREATE INDEX "told_expiry" ON "notifications"."told" USING btree ("expires_at");