"""A real MCP server with two of the bakery's tools (lesson 11). It talks over standard input and output."""

from mcp.server import MCPServer

server = MCPServer("bakery")
orders = {3310: "2 rye loaves and 6 cinnamon buns", 3311: "1 lemon cake"}


@server.tool()
def find_order(number: int) -> str:
    """Show what one customer order contains, given its number."""
    return orders.get(number, "There is no such order.")


@server.tool()
def cancel_order(number: int) -> str:
    """Call off a customer order, so that it is not baked."""
    if number not in orders:
        return "There is no such order."
    del orders[number]
    return f"Order {number} is cancelled."


if __name__ == "__main__":
    server.run()
