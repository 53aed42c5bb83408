-- Other services look users up in the platform's directory.
INSERT INTO platform.users (id, handle) SELECT id, handle FROM accounts.users;
