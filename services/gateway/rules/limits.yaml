# The gateway's rate limits. An edit takes effect within a second. A request must pass every rule that names it.
# The fields are explained in ../README.md.
version: 1
limits:
  # Accounts counts wrong passwords for each handle. This stops one address from trying one password on many.
  - name: sign-in
    methods: [POST]
    path: /api/accounts/tokens
    per: address
    algorithm: sliding-log
    limit: 30
    window: 1m

  # A sign-up is costly to serve, and tells whether a handle is taken.
  - name: sign-up
    methods: [POST]
    path: /api/accounts/users
    per: address
    limit: 30
    window: 1m
    burst: 100

  # Far above real use, so that `casebook load` passes. Lower it for a real API.
  - name: api
    path: /api/**
    per: caller
    limit: 5000
    window: 1s
    burst: 20000
    mode: two-tier

  # One of each algorithm, small enough to drain by hand.
  - {
      name: try-token-bucket,
      path: /api/gateway/try/token-bucket,
      algorithm: token-bucket,
      per: caller,
      limit: 5,
      window: 10s,
    }
  - {
      name: try-leaky-bucket,
      path: /api/gateway/try/leaky-bucket,
      algorithm: leaky-bucket,
      per: caller,
      limit: 5,
      window: 10s,
    }
  - {
      name: try-fixed-window,
      path: /api/gateway/try/fixed-window,
      algorithm: fixed-window,
      per: caller,
      limit: 5,
      window: 10s,
    }
  - {
      name: try-sliding-log,
      path: /api/gateway/try/sliding-log,
      algorithm: sliding-log,
      per: caller,
      limit: 5,
      window: 10s,
    }
  - {
      name: try-sliding-counter,
      path: /api/gateway/try/sliding-counter,
      algorithm: sliding-counter,
      per: caller,
      limit: 5,
      window: 10s,
      bucket: 1s,
    }
