"""The HTTP layer that GraphQL, REST and MCP share.

admission      middleware that authenticates a request, counts it against its caller and reads its body
origins        middleware that refuses requests from other sites' pages
errors         the status and headers for each problem
caller_limits  each caller's share of the process, with its `rates` and `quotas`
encoding       JSON in and out
"""
