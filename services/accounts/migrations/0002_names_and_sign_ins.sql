CREATE TABLE "accounts"."names" (
	"name" text PRIMARY KEY NOT NULL,
	"user_id" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "accounts"."sign_ins" (
	"device_id" bigint PRIMARY KEY NOT NULL,
	"user_id" bigint NOT NULL,
	"device" text NOT NULL,
	"at" timestamp with time zone DEFAULT now() NOT NULL,
	"reported" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
DROP INDEX "accounts"."users_handle";--> statement-breakpoint
CREATE INDEX "names_of_user" ON "accounts"."names" USING btree ("user_id");--> statement-breakpoint
CREATE INDEX "sign_ins_of_user" ON "accounts"."sign_ins" USING btree ("user_id","at");--> statement-breakpoint
INSERT INTO accounts.names (name, user_id) SELECT lower(handle), id FROM accounts.users;--> statement-breakpoint
SELECT platform.journal_changes('accounts.names', 'name');--> statement-breakpoint
SELECT platform.journal_changes('accounts.sign_ins', 'user_id');
