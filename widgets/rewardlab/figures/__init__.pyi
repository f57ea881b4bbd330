from ._allais import allais as allais
from ._balance import balance as balance
from ._balance import three_balances as three_balances
from ._route_choice import route_choice as route_choice
from ._triangle import triangle as triangle
