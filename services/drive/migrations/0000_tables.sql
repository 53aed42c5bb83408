CREATE SCHEMA "drive";
--> statement-breakpoint
CREATE TABLE "drive"."blocks" (
	"namespace_id" bigint NOT NULL,
	"used_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"pack" uuid NOT NULL,
	"start" integer NOT NULL,
	"length" integer NOT NULL,
	"size" integer NOT NULL,
	"cold" boolean DEFAULT false NOT NULL,
	"damaged" boolean DEFAULT false NOT NULL,
	"hash" "bytea" NOT NULL,
	CONSTRAINT "blocks_namespace_id_hash_pk" PRIMARY KEY("namespace_id","hash")
);
--> statement-breakpoint
CREATE TABLE "drive"."devices" (
	"user_id" bigint NOT NULL,
	"id" uuid NOT NULL,
	"name" text NOT NULL,
	"seen_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp (3) with time zone DEFAULT now() + interval '1 year' NOT NULL,
	CONSTRAINT "devices_user_id_id_pk" PRIMARY KEY("user_id","id")
);
--> statement-breakpoint
CREATE TABLE "drive"."journal" (
	"namespace_id" bigint NOT NULL,
	"position" bigint NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"nonce" text NOT NULL,
	CONSTRAINT "journal_namespace_id_position_pk" PRIMARY KEY("namespace_id","position")
);
--> statement-breakpoint
CREATE TABLE "drive"."members" (
	"namespace_id" bigint NOT NULL,
	"user_id" bigint NOT NULL,
	"role" text NOT NULL,
	CONSTRAINT "members_namespace_id_user_id_pk" PRIMARY KEY("namespace_id","user_id")
);
--> statement-breakpoint
CREATE TABLE "drive"."namespaces" (
	"id" bigint PRIMARY KEY NOT NULL,
	"owner_id" bigint NOT NULL,
	"name" text NOT NULL,
	"chunking" json NOT NULL,
	"key" "bytea" NOT NULL,
	"position" bigint DEFAULT 0 NOT NULL,
	"used_bytes" bigint DEFAULT 0 NOT NULL,
	"stored_bytes" bigint DEFAULT 0 NOT NULL,
	"tidy_at" timestamp (3) with time zone DEFAULT now() + interval '1 day' NOT NULL
);
--> statement-breakpoint
CREATE TABLE "drive"."quotas" (
	"user_id" bigint PRIMARY KEY NOT NULL,
	"bytes" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "drive"."versions" (
	"namespace_id" bigint NOT NULL,
	"version" bigint NOT NULL,
	"size" bigint NOT NULL,
	"user_id" bigint NOT NULL,
	"modified_at" timestamp (3) with time zone NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"replaced_at" timestamp (3) with time zone,
	"device_id" uuid,
	"executable" boolean NOT NULL,
	"path" text NOT NULL,
	"kind" text NOT NULL,
	"hash" text NOT NULL,
	"blocks" "bytea" NOT NULL,
	CONSTRAINT "versions_namespace_id_version_pk" PRIMARY KEY("namespace_id","version")
);
--> statement-breakpoint
CREATE INDEX "blocks_of_pack" ON "drive"."blocks" USING btree ("pack");--> statement-breakpoint
CREATE INDEX "namespaces_of_member" ON "drive"."members" USING btree ("user_id");--> statement-breakpoint
CREATE UNIQUE INDEX "namespaces_of_owner" ON "drive"."namespaces" USING btree ("owner_id","name");--> statement-breakpoint
CREATE INDEX "namespaces_to_tidy" ON "drive"."namespaces" USING btree ("tidy_at");--> statement-breakpoint
CREATE INDEX "versions_of_path" ON "drive"."versions" USING btree ("namespace_id","path","version");