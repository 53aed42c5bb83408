-- The changes to a table by transactions from `since` up to `before`, and by those that were `running` earlier.
-- Every follower asks several times a second, and planning cost more than reading. So the plan is kept, and it must
-- use the index even if it was made while the journal was empty.
CREATE FUNCTION platform.unseen_changes(followed text, since xid8, running xid8[], before xid8, most int)
RETURNS TABLE (xid xid8, created boolean, keys text[]) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
  RETURN QUERY
    SELECT late.xid, late.created, late.keys FROM platform.journal AS late
    WHERE late.source = followed AND late.xid = ANY (running) AND late.xid < before
    UNION ALL
    SELECT newer.xid, newer.created, newer.keys FROM platform.journal AS newer
    WHERE newer.source = followed AND newer.xid >= since AND newer.xid < before
    LIMIT most;
END $$;
